"""The numbers by which spaCy 3 knows strings: a fixed one for each of its own names, and else a hash."""

import struct

_LEXICAL = """
IS_ALPHA IS_ASCII IS_DIGIT IS_LOWER IS_PUNCT IS_SPACE IS_TITLE IS_UPPER LIKE_URL LIKE_NUM LIKE_EMAIL IS_STOP
IS_OOV_DEPRECATED IS_BRACKET IS_QUOTE IS_LEFT_PUNCT IS_RIGHT_PUNCT IS_CURRENCY
"""
_GRAMMATICAL = """
ID ORTH LOWER NORM SHAPE PREFIX SUFFIX LENGTH CLUSTER LEMMA POS TAG DEP ENT_IOB ENT_TYPE HEAD SENT_START
SPACY PROB LANG ADJ ADP ADV AUX CONJ CCONJ DET INTJ NOUN NUM PART PRON PROPN PUNCT SCONJ SYM VERB X EOL
SPACE
"""
_ANNOTATIONS = """
PERSON NORP FACILITY ORG GPE LOC PRODUCT EVENT WORK_OF_ART LANGUAGE LAW DATE TIME PERCENT MONEY QUANTITY
ORDINAL CARDINAL acomp advcl advmod agent amod appos attr aux auxpass cc ccomp complm conj cop csubj
csubjpass dep det dobj expl hmod hyph infmod intj iobj mark meta neg nmod nn npadvmod nsubj nsubjpass num
number oprd obj obl parataxis partmod pcomp pobj poss possessive preconj prep prt punct quantmod relcl rcmod
root xcomp acl ENT_KB_ID MORPH ENT_ID IDX _
"""
_NAMES = [
    "",
    *_LEXICAL.split(),
    *(f"FLAG{number}" for number in range(19, 64)),
    *_GRAMMATICAL.split(),
    *(f"DEPRECATED{number:03}" for number in range(1, 277)),
    *_ANNOTATIONS.split(),
]
_FIXED = {name: number for number, name in enumerate(_NAMES)}
_MULTIPLIER, _SHIFT, _SEED, _MASK = 0xC6A4A7935BD1E995, 47, 1, 2**64 - 1


def string_id(string: str) -> int:
    return _FIXED[string] if string in _FIXED else _murmur_64a(string.encode())


def _murmur_64a(data: bytes) -> int:
    """MurmurHash64A. The hashing libraries that are kept up have only its successor, which differs."""
    whole = len(data) - len(data) % 8
    state = _SEED ^ (len(data) * _MULTIPLIER & _MASK)
    for (block,) in struct.iter_unpack("<Q", data[:whole]):
        block = block * _MULTIPLIER & _MASK
        block = (block ^ block >> _SHIFT) * _MULTIPLIER & _MASK
        state = (state ^ block) * _MULTIPLIER & _MASK
    if rest := data[whole:]:
        state = (state ^ int.from_bytes(rest, "little")) * _MULTIPLIER & _MASK
    state = (state ^ state >> _SHIFT) * _MULTIPLIER & _MASK
    return state ^ state >> _SHIFT
