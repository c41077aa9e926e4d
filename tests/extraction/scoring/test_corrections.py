import json

from extraction.scoring.confidence.corrections import ReviewedSpan, learn, suggest

DROP_THE = ReviewedSpan("See the Acme Ltd now", (4, 16, "ORG"), (8, 16, "ORG"))
ADD_LTD = ReviewedSpan("See Acme Ltd now", (4, 8, "ORG"), (4, 12, "ORG"))


def test_a_repeated_correction_is_offered_with_its_count():
    (offer,) = suggest(learn([DROP_THE] * 3), "Ask The Bolt Group.", 4, 18, "ORG")
    assert (offer.text, offer.rationale) == ("Bolt Group", "Reviewers dropped a leading “The” 3 times.")


def test_habits_at_both_edges_are_offered_together_first():
    offers = suggest(learn([DROP_THE] * 2 + [ADD_LTD] * 3), "Ask the Bolt Ltd.", 4, 12, "ORG")
    assert [offer.text for offer in offers] == ["Bolt Ltd", "the Bolt Ltd", "Bolt"]


def test_a_correction_made_once_or_seldom_is_not_learned():
    left_alone = ReviewedSpan(DROP_THE.text, DROP_THE.proposed, DROP_THE.proposed)
    assert learn([DROP_THE]) == learn([DROP_THE] * 2 + [left_alone] * 20) == []


def test_a_correction_keeps_to_its_label_and_to_whole_words():
    learned = learn([DROP_THE] * 3)
    assert suggest(learned, "Ask the Hague", 4, 13, "LOC") == []
    assert suggest(learned, "Ask Theta Group", 4, 15, "ORG") == []


def test_a_text_that_keeps_getting_another_label_is_offered_it():
    learned = learn([ReviewedSpan("in Jordan", (3, 9, "PER"), (3, 9, "LOC"))] * 2)
    assert [offer.label for offer in suggest(learned, "Jordan", 0, 6, "PER")] == ["LOC"]
    assert "jordan" not in json.dumps(learned).lower()
