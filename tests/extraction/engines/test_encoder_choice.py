import pytest

from extraction.engines.learned.encoder import encoder_for

ENGLISH = [
    "The patient took 5 mg of aspirin.",
    "Payment is due in thirty days.",
    "Zoë Müller signed in Köln.",
]
GERMAN = ["Der Patient erhielt 5 mg Aspirin.", "Die Rechnung ist in dreißig Tagen zu bezahlen."]


@pytest.mark.parametrize(
    ("texts", "encoder"),
    [
        (ENGLISH, "english"),
        (["Total 12.50", "INV-204 5 x 3.20"], "english"),
        ([], "english"),
        (ENGLISH * 100 + GERMAN, "english"),
        (GERMAN, "multilingual"),
        (ENGLISH * 50 + GERMAN * 50, "multilingual"),
        (["Le paiement est dû dans un délai de trente jours."], "multilingual"),
        (["合同金额为12000元，签订日期是五月三日。"], "multilingual"),
        (["Счёт нужно оплатить в течение тридцати дней."], "multilingual"),
    ],
)
def test_the_language_of_the_texts_chooses_the_encoder(texts, encoder):
    assert encoder_for(texts) == encoder
