"""DistilGPT2 from KerasHub: continues a prompt, learns a few sentences with LoRA, and is quantised.

It needs `keras-hub` and `huggingface_hub`; see docs/libraries.md. It downloads 350 MB.
"""

import keras
import keras_hub
from absl import app, flags

import tf_opencl  # noqa: F401

PRESET = flags.DEFINE_string("preset", "hf://distilbert/distilgpt2", "A GPT-2 preset or folder.")
PROMPT = flags.DEFINE_string("prompt", "The best way to train a network is", "What to continue.")
LENGTH = flags.DEFINE_integer("length", 32, "The most tokens in a text.")
STEPS = flags.DEFINE_integer("steps", 30, "Batches to train on.")
SENTENCES = [
    "The best way to train a network is on the card that you already own.",
    "A small adapter learns new words while the large weights stay frozen.",
]


def main(_: list[str]) -> None:
    keras.utils.set_random_seed(0)
    model = keras_hub.models.GPT2CausalLM.from_preset(PRESET.value)
    model.preprocessor.sequence_length = LENGTH.value

    def generate(title: str) -> None:
        model.compile(sampler="greedy")
        print(f"{title}: {model.generate(PROMPT.value, max_length=LENGTH.value)!r}")

    generate("pretrained")

    model.backbone.enable_lora(rank=4)
    model.compile(keras.optimizers.AdamW(3e-3), weighted_metrics=None)
    fitted = model.fit(SENTENCES, batch_size=2, epochs=STEPS.value, shuffle=False, verbose=0)
    losses = fitted.history["loss"]
    generate("fine-tuned")

    model.quantize("int8")
    generate("int8")
    print(f"loss {losses[0]:.4f} {losses[-1]:.4f}")


if __name__ == "__main__":
    app.run(main)
