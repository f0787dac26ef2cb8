"""Short texts are free text in every script."""

import unicodedata

import numpy as np
import pandas as pd
import pytest

import rueless

# Two words of one class, two of the other, and words that say nothing.
WORDS = {
    "hindi": (" ", "पैसे कटौती खुलता त्रुटि की अभी कृपया है मेरा फिर"),
    "bengali": (" ", "টাকা বিল ত্রুটি চালু কি না দিন এটা তো হ্যাঁ"),
    "telugu": (" ", "బిల్లు డబ్బు లోపం తెర నా ఇది మళ్ళీ నేను లేదు చూడు"),
    "kannada": (" ", "ಬಿಲ್ ಹಣ ದೋಷ ತೆರೆ ನಾನು ಇದು ಮತ್ತೆ ನೋಡಿ ಬೇಗ ಸಾರ್"),
    "tamil": (" ", "காசு பில் பிழை திரை நான் இது மீண்டும் பாரு சார் ஏன்"),
    "tibetan": ("་", "དངུལ རིན སྐྱོན ནོར ངའི འདི ཡང རོགས གནང རེད"),
    "amharic": ("፡", "ገንዘብ ሂሳብ ስህተት ተበላሽ እኔ ይህ እንደገና እባክ ዛሬ ነው"),
    "hebrew with vowels": (" ", "כֶּסֶף חִיּוּב תַּקָּלָה מָסָךְ שֶׁלִּי זֶה שׁוּב נָא כֵּן מָה"),
    "korean": (" ", "돈 값 앱 창 좀 또 왜 내 이 꼭"),
    "decomposed vietnamese": (" ", unicodedata.normalize("NFD", "tiền phí lỗi hỏng tôi nó lại ạ ơi nhé")),
    "chinese": ("", "付款 账单 崩溃 卡住 请帮忙 我的 又是 今天 谢谢 为什么"),
    "thai": ("", "เงิน บิล ค้าง พัง ช่วยด้วย วันนี้ ครับ อีกแล้ว ขอบคุณ ทำไม"),
}


@pytest.mark.parametrize("script", WORDS)
def test_a_list_of_short_tickets_is_learnt(script):
    (gap, words), random = WORDS[script], np.random.default_rng(0)
    words, labels = words.split(), random.integers(2, size=100)
    texts = [
        gap.join(random.permutation([words[2 * label + random.integers(2)], *random.choice(words[4:], 3)]))
        for label in labels
    ]
    orderer = rueless.Orderer(texts[:99], model="classes", labels=[*labels[:60], *[None] * 39])
    orderer.add(texts[99:])
    assert orderer.notes == ("Read as free text, by its words and parts of words: 'text'.",)
    # Chance gets 20 wrong. Over eight seeds, the scripts without spaces get 1 to 7, with or without the graph.
    assert (orderer.predict().values != labels).sum() <= (2 if gap else 7)


@pytest.mark.parametrize("form", ["INV-{:04}", "टिकट-{}", "बिल {}", "a{0}f-b{0}"])
def test_identifiers_are_still_left_out(form):
    orderer = rueless.Orderer({"id": [form.format(row) for row in range(30)], "x": np.arange(30.0)})
    assert "left out" in orderer.notes[0]


def test_a_text_of_one_word_can_be_added():
    orderer = rueless.Orderer(["card declined", "app crashes", "refund my card"])
    assert orderer.add(["refund"]) == range(3, 4)


def test_a_file_with_one_column_of_texts_is_not_split_at_its_spaces(tmp_path, command, write):
    table = write("text\ncard was declined\napp keeps crashing\nrefund my order\nscreen is frozen\n")
    started = command("order", "start", tmp_path / "run", table, "--model", "classes")
    assert (started["rows"], started["notes"][0]) == (4, "Read as free text, by its words and parts of words: 'text'.")


def test_half_an_emoji_in_a_frame_is_spelt_as_its_escape(tmp_path):
    frame = pd.DataFrame({"text": pd.Series(["so sad \ud83d", "app crashes", "card declined"], dtype=object)})
    with rueless.start_run(tmp_path / "run", frame) as run:
        assert "so sad \\ud83d" in [each.values["text"] for each in run.ask_batch(3)]
    assert frame.text[0] == "so sad \ud83d"


def test_a_cut_is_counted():
    texts = ["word " * 401, "other word " * 400, "short text"]
    assert rueless.Orderer(texts).notes[1] == "Cut 2 long texts after the first 2,000 characters, in 'text'."
