"""Reading free text by a sentence model: all of the text, and always by the same model."""

import gzip
import json
from pathlib import Path

import numpy as np
import onnxruntime
import pytest
from threadpoolctl import threadpool_limits

import rueless
from rueless.order.classes import stack
from rueless.order.classes.sources import GRAPH, TABLE
from rueless.order.features.columns import columns_of
from rueless.order.features.reading import text_reading
from tests.order.toy_model import write_model

MINI_LM = "Xenova/all-MiniLM-L6-v2"
FILLERS = ["please", "help", "with", "my", "it", "is", "again", "today", "now", "thanks"]
TOPICS = {"billing": "card declined", "bugs": "app crashes"}
WORDS = [*FILLERS, "card", "declined", "app", "crashes"]
LABELS = ["billing", "bugs"] * 30


def texts_about(topics=TOPICS, fillers=FILLERS, space=" ", seed=0):
    random = np.random.default_rng(seed)
    return [space.join([topics[label], *random.choice(fillers, 3)]) for label in LABELS]


def fillers(count):
    return [" ".join(row) for row in np.random.default_rng(1).choice(FILLERS, (len(LABELS), count))]


def learnt(X, embed):
    """The mistakes on the last 30 rows after the labels of the rest, and the notes."""
    labels = LABELS * (len(X) // len(LABELS) or 1)
    orderer = rueless.Orderer(X, model="classes", labels=[*labels[:-30], *[None] * 30], embed=embed)
    return int((orderer.predict().values != labels).sum()), " ".join(orderer.notes)


def vectors(texts, folder):
    return text_reading(texts, folder).encode(columns_of(texts), folder).text.sentences


@pytest.fixture
def model(tmp_path):
    write_model(tmp_path / "model", WORDS)
    return tmp_path / "model"


def test_a_title_is_read_beside_a_long_abstract_and_the_cut_is_counted(model):
    mistakes, notes = learnt({"abstract": fillers(600), "title": texts_about()}, model)
    assert mistakes == 0
    assert "Cut 60 long texts after the first 2,000 characters, in 'abstract'." in notes


def test_a_text_is_read_past_the_tokens_that_the_model_takes_at_once(model):
    texts = [f"{opening} {' '.join([TOPICS[label]] * 20)}" for opening, label in zip(fillers(280), LABELS, strict=True)]
    mistakes, notes = learnt(texts, model)
    assert (mistakes, "Cut" in notes) == (0, False)


@pytest.mark.parametrize(
    "unknown",
    [
        texts_about({"billing": "บัตรถูกปฏิเสธ", "bugs": "แอปค้างบ่อย"}, ["ช่วยด้วย", "วันนี้", "ครับ", "อีกแล้ว", "ขอบคุณ"], ""),
        texts_about({"billing": "карта отклонена", "bugs": "экран завис"}, ["помогите", "мне", "это", "опять", "было"]),
    ],
    ids=["unknown tokens", "letter by letter"],
)
def test_what_the_model_cannot_read_is_read_by_ngrams(unknown):
    english = texts_about()
    for pool in (unknown, [*unknown[:44], *english[:44], *unknown[44:], *english[44:]]):
        mistakes, notes = learnt(pool, MINI_LM)
        assert mistakes == 0
        assert "does not know the words of 60 rows" in notes
    assert "does not know" not in learnt(english, MINI_LM)[1]


@pytest.mark.parametrize(("output", "pool"), [("sentence_embedding", np.max), ("pooler_output", np.mean)])
def test_a_models_own_sentence_vector_is_used(tmp_path, output, pool):
    table, texts = write_model(tmp_path, WORDS, pooled=output), texts_about()
    expected = pool(table[[1 + WORDS.index(word) for word in texts[0].split()]], axis=0)
    assert vectors(texts, tmp_path)[0] == pytest.approx(expected / np.linalg.norm(expected), abs=1e-6)


def test_weights_in_a_second_file_are_downloaded_too(tmp_path, model, monkeypatch):
    write_model(hub := tmp_path / "hub", WORDS, weights_file="model.onnx_data")

    def download(name, file, revision):
        # As in Hugging Face's cache, each file of a snapshot is a link to a blob.
        blob, link = tmp_path / "cache/blobs" / Path(file).name[::-1], tmp_path / "cache/snapshots/abc" / file
        if not link.exists():
            for path in (blob, link):
                path.parent.mkdir(parents=True, exist_ok=True)
            blob.write_bytes((hub / file).read_bytes())
            link.symlink_to(blob)
        return str(link)

    monkeypatch.setattr("huggingface_hub.hf_hub_download", download)
    assert (vectors(texts_about(), "some/model") == vectors(texts_about(), model)).all()


@pytest.mark.parametrize("weights_file", [None, "weights.bin"])
@pytest.mark.parametrize("change", [{"seed": 1}, {"width": 8}, {"words": WORDS[::-1]}])
def test_another_model_is_refused_with_nothing_stored(tmp_path, command, write, weights_file, change):
    first, folder, path = {"words": WORDS, "weights_file": weights_file}, tmp_path / "model", tmp_path / "run"
    write_model(folder, **first)
    options, more = {"model": "classes", "labels": LABELS, "embed": folder}, texts_about(seed=1)
    orderer = rueless.Orderer(texts_about(), **options)
    rueless.start_run(path, texts_about(), **options).close()
    write_model(folder, **first | change)
    with pytest.raises(rueless.InputError, match="has changed"):
        orderer.add(more)
    assert "has changed" in str(command("add", path, write("\n".join(["text", *more])), status=2))
    write_model(folder, **first)
    with rueless.open_run(path) as run:
        for learner in (orderer, run):
            learner.add(more)
            assert learner.predict().values.tolist() == LABELS * 2


@pytest.mark.parametrize("limit", [1, 2])
def test_the_model_takes_as_many_threads_as_linear_algebra_may(model, monkeypatch, limit):
    taken, session = [], onnxruntime.InferenceSession

    def watched(graph, options, providers):
        taken.append(options.intra_op_num_threads)
        return session(graph, options, providers=providers)

    monkeypatch.setattr(onnxruntime, "InferenceSession", watched)
    with threadpool_limits(limit):
        rueless.Orderer(texts_about(), embed=model)
    assert taken == [limit]


def early_run(name, folder):
    """A run that commit d85beb0 stored, and what that predicted before and after it added the rows in ``more``."""
    stored = Path(__file__).parent / "early_runs"
    (path := folder / "run").write_bytes(gzip.decompress((stored / f"{name}.run.gz").read_bytes()))
    return path, json.loads((stored / f"{name}.json").read_text("utf-8"))


@pytest.mark.parametrize("name", ["sentences", "marks"])
def test_an_early_run_reads_its_text_as_it_did(tmp_path, monkeypatch, name):
    # That model gave the graph no weight, and the other columns less.
    prior, spread = stack._PRIOR.copy(), stack._SPREAD.copy()
    prior[[TABLE, GRAPH]], spread[[TABLE, GRAPH]] = (4.0, 0.0), (4.0, 1e-4)
    monkeypatch.setattr(stack, "_PRIOR", prior)
    monkeypatch.setattr(stack, "_SPREAD", spread)
    path, then = early_run(name, tmp_path)
    with rueless.open_run(path) as run:
        assert run.predict().confidence == pytest.approx(then["before"], abs=1e-4, nan_ok=True)
        run.add(then["more"])
        assert run.predict().confidence == pytest.approx(then["after"], abs=1e-4, nan_ok=True)


@pytest.mark.parametrize("width", [16, 384])
def test_an_early_run_knows_its_model_by_its_vectors(tmp_path, monkeypatch, width):
    path, then = early_run("sentences", tmp_path)
    write_model(tmp_path / MINI_LM, WORDS, width=width)
    monkeypatch.chdir(tmp_path)
    with rueless.open_run(path) as run:
        with pytest.raises(rueless.InputError, match="has changed"):
            run.add(then["more"])
        assert len(run.predict().values) == len(then["before"])
