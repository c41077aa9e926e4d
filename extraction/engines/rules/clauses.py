"""Contract clauses: the sentence that holds a cue, without the number and the heading before it."""

import re
from collections.abc import Iterable, Iterator

from extraction.checks.brackets import balanced_around
from extraction.engines.rules.proposal import Proposal, before
from extraction.text.sentences import split_sentences
from extraction.values.clauses import Hit, cue_at, main_hit

_REACH = 1500  # How far a sentence is followed on each side of its cue.
# A blank line parts paragraphs, unless a sentence plainly runs over it.
_BREAK = re.compile(r"\n[^\S\n]*+\n\s*+(?![a-z]{2}|a )")
_STOP = re.compile(r"[a-z)]{4}\.\s{1,40}+(?=(?:The|This|Any|In|If|Each|Neither|No)\b)")
_FINISHED = re.compile(r"[.!?][\"'”’)]*\Z")
_NUMBER = (
    r"(?:(?:(?:section|article|clause)\s)?\d{1,3}(?:\.\d{1,3}){0,4}[.):]?|\(\w{1,4}\)|[a-z][.)]"
    r"|[ivx]{1,5}[.)]|[•*-])"
)
_NUMBERING = re.compile(
    rf"(?:\*{{0,2}}{_NUMBER}\*{{0,2}}(?:\s++|(?<=[.)])(?=(?-i:[A-Z][a-z])))){{1,3}}", re.IGNORECASE
)
_TITLE = r"[A-Z][\w'’/&-]*+(?:[,;]?[ \t]++(?:[A-Z][\w'’/&-]*+|of|and|or|to|for|on|the|by|in|&|-)){0,8}"
_OPENER = (
    r"(?:This|The|Neither|No|Either|Each|Any|All|In|If|Except|Subject|During|Unless|Upon|Notwithstanding)\b"
)
_HEADING = re.compile(
    rf"\*\*{_TITLE}[.:]?\*\*[.:]?\s++(?=[A-Z(])"
    rf"|{_TITLE}(?:[.:]\s++|\s[-–—]\s++|[ \t]*+\r?\n\s*+(?={_OPENER}|\d)|\s++(?=\d{{1,3}}\.\d))"
    r"(?=[A-Z(\d\"“])"
    rf"|(?:[A-Z][A-Z/&,;-]++\s++){{1,8}}(?={_OPENER})"
    rf"|(?:(?!{_OPENER})[A-Z][\w/-]*+[,;]?\s++(?:(?:of|and)\s)?){{1,5}}(?={_OPENER})"
)
_NEXT_PROVISION = re.compile(
    r"[a-z)][.;](?=\s{1,40}+(?:\d{1,3}(?:\.\d{1,3}){1,4}\.?|\d{1,3}\.|\(?[a-z]\))\s{1,40}+[A-Z])"
)
_PROVISO = re.compile(
    r"[,;]?\s{1,40}+(?:provided(?:,?\s+(?:however|further|always),?)?\s+that|provided,\s+however"
    r"|(?:except|save)\s+that)\b|[,;]\s{1,40}+(?:provided|except|unless|but|save)\b",
    re.IGNORECASE,
)
_QUALIFIES = re.compile(
    r"Notwithstanding\s+(?:the\s+(?:foregoing|above)|anything)|However\b|Provided\b|The\s+foregoing|Such\b"
    r"|Any\s+(?:such|attempt|purported)|This\s+(?:limit|restriction|cap)",
    re.IGNORECASE,
)
_LIST_ITEM = re.compile(r"\s{1,80}+\(?\w{1,4}[.)]\s[^\n]{1,600}+(?:\n[^\S\n]*+[^\s(][^\n]{0,200}+){0,8}")
_PAGE_BREAK = re.compile(r"\s{1,400}+(?:[^\n]{1,100}+\n\s{0,400}+){0,3}?(?=[a-z(])[^.]{1,800}+\.")
_LEAD_IN = re.compile(r"(?<=[.:]\s)\s*+(?=[A-Z])[^.]{20,}\Z")
_LAST_MARKER = re.compile(r"(?:[,;:]?\s+(?:and|or)|[,;:])?\s+\w{1,4}\Z")
_NEW_LINE = re.compile(rf"(?<=[\w)])[ \t]*+\r?\n[ \t]*+(?:[•▪●*-][ \t]++(?=[A-Z])|(?={_OPENER}\s[A-Za-z]))")
_OF_A_CONTRACT = re.compile(
    r"\b(?:shall|agree|contract|lease|licen[cs]|terms?\b|part(?:y|ies)\b|here(?:by|in|of|to|under)"
    r"|in no event|consent|damages|rights|obligations|supplier|distribut"
    r"|(?:we|you) (?:may|are not|will not)\b"
    r"|(?-i:(?<=[a-z]\s)[A-Z][a-z]+\s(?:may|will|grants|appoints)\b)|laws? of (?:the )?(?-i:[A-Z])"
    r"|(?-i:[A-Z][a-z]+) law\b)".replace(" ", r"\s+"),
    re.IGNORECASE,
)


def find_clauses(text: str, key_words: Iterable[tuple[int, int]]) -> Iterator[Proposal]:
    hits = [hit for start, end in key_words if (hit := cue_at(text, start, end))]
    sentences: list[tuple[int, int]] = []
    index = reached = 0
    while index < len(hits):
        first = hits[index]
        if not sentences or first.start >= sentences[-1][1]:
            sentences = _sentences_near(text, first, reached)
        place = next(n for n, (_, end) in enumerate(sentences) if end > first.start)
        start, reached = sentences[place]
        held = []
        while index < len(hits) and hits[index].start < reached:
            held.append(hits[index])
            index += 1
        hit = main_hit(held)
        found = Proposal(_after_heading(text, start, hit.start), reached, hit.strength, value=hit.type)
        _offer_proviso(text, found, hit)
        if place + 1 < len(sentences):
            follower = hits[index] if index < len(hits) else None
            _offer_next_sentence(text, found, sentences[place + 1], follower)
        _offer_missing_parts(text, found)
        _offer_own_line(text, found, hit)
        if found.sure > 0.8 and not _OF_A_CONTRACT.search(text, start, reached):
            found.sure, found.note = (
                0.7,
                found.note or "Nothing in the sentence says that it is from a contract.",
            )
        _keep_to_cue(text, found, hit)
        yield found


def _sentences_near(text: str, hit: Hit, floor: int) -> list[tuple[int, int]]:
    """The sentences round a cue, within its paragraph. Splitting is dear, so the window is kept small."""
    left, right = max(floor, hit.start - _REACH), min(len(text), hit.end + _REACH)
    for pattern in (_BREAK, _STOP):
        left = max([left, *(gap.end() for gap in pattern.finditer(text, left, hit.start))])
    if gap := _BREAK.search(text, hit.end, right):
        right = gap.start()
    stops = list(_STOP.finditer(text, hit.end, right))
    right = stops[1].end() if len(stops) > 1 else right
    window = text[left:right].replace("\n", " ").replace("\r", " ")
    sentences = []
    for sentence in split_sentences(window):
        start, end = left + sentence.start, left + sentence.end
        for cut in _NEXT_PROVISION.finditer(text, start, min(right, end + 3)):
            if cut.end() < end:
                sentences.append((start, cut.end()))
                start = end - len(text[cut.end() : end].lstrip())
        sentences.append((start, end))
    # The last one may have been cut short, so a cue in it gets a window of its own.
    if right == hit.end + _REACH and sentences[-1][0] > hit.start:
        sentences.pop()
    return sentences


def _after_heading(text: str, start: int, cue: int) -> int:
    for _ in range(6):
        lead = _NUMBERING.match(text, start, cue + 1) or _HEADING.match(text, start, cue + 1)
        if (
            not lead
            or lead.end() > cue
            or text[start : lead.end()].rstrip().endswith(("Inc.", "Ltd.", "Co."))
        ):
            break
        start = lead.end()
    return start


def _offer_proviso(text: str, found: Proposal, hit: Hit) -> None:
    proviso = _PROVISO.search(text, hit.end, found.end)
    if proviso and text.count("(", found.start, proviso.start()) == text.count(
        ")", found.start, proviso.start()
    ):
        found.note = "A proviso qualifies the clause."
        found.offer(0.25, "Without the proviso.", end=proviso.start())


def _offer_next_sentence(text: str, found: Proposal, sentence: tuple[int, int], hit: Hit | None) -> None:
    start, end = sentence
    same_subject = hit and hit.start < end and hit.type == found.value and not _NUMBERING.match(text, start)
    if same_subject or _QUALIFIES.match(text, start):
        found.note = found.note or "The next sentence goes on with the subject."
        found.offer(0.3, "Includes the next sentence.", end=end)


def _offer_own_line(text: str, found: Proposal, hit: Hit) -> None:
    """A line with no full stop, such as a bullet, runs into the next as if they were one sentence."""
    reason = "Without the line beside it, which may stand alone."
    if earlier := list(_NEW_LINE.finditer(text, found.start, hit.start)):
        found.offer(0.4, reason, start=earlier[-1].end())
    if later := _NEW_LINE.search(text, hit.end, found.end):
        found.offer(0.4, reason, end=later.start())


def _keep_to_cue(text: str, found: Proposal, hit: Hit) -> None:
    """No span may hold a list marker such as `a)`, and trimming would keep the last item, cue or not."""
    whole = found.start, found.end
    start, end = balanced_around(text, *whole, hit.start)
    if (start, end) == whole:
        return
    if text[end : end + 1] == ")" and (marker := _LAST_MARKER.search(text, hit.end, end)):
        end = marker.start()
    found.start, found.end = start, end
    found.note = "A list marker or an unmatched bracket cuts the sentence. This is the part with the cue."
    found.rivals = [rival for rival in found.rivals if (rival.start, rival.end) != (start, end)]
    found.offer(0.5, "The whole sentence.", *whole)


def _offer_missing_parts(text: str, found: Proposal) -> None:
    """A clause with no full stop, or no capital, is cut by a list or by the end of a page."""
    if not before(_FINISHED, text, found.end, 4):
        end = found.end
        for _ in range(12):
            if before(_FINISHED, text, end, 4) or not (item := _LIST_ITEM.match(text, end)):
                break
            end = item.start() + len(item[0].rstrip())
        if end > found.end:
            found.note = found.note or "A list follows."
            found.offer(0.45, "Includes the list that follows.", end=end)
        elif rest := _PAGE_BREAK.match(text, end):
            found.note = found.note or "The sentence seems to go on after a break."
            found.offer(0.4, "Includes the rest of the sentence.", end=rest.end())
    if text[found.start].islower():
        found.note = found.note or "The sentence seems to begin earlier."
        found.sure = min(found.sure, 0.85)
        if lead := before(_LEAD_IN, text, found.start, 600):
            found.offer(
                0.35, "Includes the start of the sentence.", start=found.start - len(lead[0].lstrip())
            )
