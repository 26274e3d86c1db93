"""Hugging Face's TensorFlow models, tiny and with random weights."""

import importlib

import numpy as np
import tensorflow as tf
from programs.stock import assert_as_stock

from libraries.installed import marks_for

pytestmark = marks_for("transformers", "tf_keras")

TOKENS = np.random.default_rng(0).integers(1, 30, size=(8, 5), dtype=np.int32)


def seeded():
    importlib.import_module("tf_keras").utils.set_random_seed(0)
    return importlib.import_module("transformers")


def bert_learns():
    library = seeded()
    sizes = {"hidden_size": 8, "intermediate_size": 16, "num_attention_heads": 2}
    still = {"hidden_dropout_prob": 0, "attention_probs_dropout_prob": 0}
    config = library.BertConfig(vocab_size=30, num_hidden_layers=1, **sizes, **still)
    model = library.TFBertForSequenceClassification(config)
    model.compile(importlib.import_module("tf_keras").optimizers.SGD(0.5))
    data = {"input_ids": TOKENS, "labels": TOKENS[:, 0] % 2}
    history = model.fit(data, batch_size=4, epochs=2, shuffle=False, verbose=0).history
    return history["loss"], model(TOKENS).logits


def gpt2_generates():
    library = seeded()
    ends = {"bos_token_id": 0, "eos_token_id": 0, "pad_token_id": 0}
    sizes = {"n_positions": 16, "n_embd": 8, "n_layer": 1, "n_head": 2}
    model = library.TFGPT2LMHeadModel(library.GPT2Config(30, initializer_range=1, **sizes, **ends))
    compiled = tf.function(model.generate, jit_compile=True)
    return [generate(TOKENS[:2], max_new_tokens=3) for generate in (model.generate, compiled)]


def test_fit():
    assert_as_stock(bert_learns, atol=1e-5)


def test_generate_eagerly_and_with_jit_compile():
    assert_as_stock(gpt2_generates)
