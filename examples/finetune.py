"""Teach SmolVLM-256M shapes in English, and watch every language: `python examples/finetune.py OUT`.

It needs `pip install 'lmeval-mvlm[hf]' peft tensorboard`, and runs on a CPU.
"""

import argparse
import random
from functools import partial
from pathlib import Path

from peft import LoraConfig, get_peft_model
from PIL import Image, ImageDraw
from transformers import (
    AutoModelForImageTextToText,
    AutoProcessor,
    BatchFeature,
    ProcessorMixin,
    Trainer,
    TrainingArguments,
    set_seed,
)

from lmeval_mvlm import MvlmCallback

MODEL = "HuggingFaceTB/SmolVLM-256M-Instruct"
CORNERS = {"triangle": 3, "square": 4, "circle": 90}


def drawn_example() -> dict:
    shown, *others = random.sample(list(CORNERS), len(CORNERS))
    image = Image.new("RGB", (384, 384), "white")
    place = random.randint(130, 254), random.randint(130, 254), random.randint(60, 120)
    ImageDraw.Draw(image).regular_polygon(place, CORNERS[shown], fill=random.choice(["red", "blue", "green"]))
    asked = random.choice([shown, others[0]])
    question = f"Is there a {asked} in the image? Please answer yes or no."
    return {"image": image, "question": question, "answer": "Yes." if asked == shown else "No."}


def collate(processor: ProcessorMixin, examples: list[dict]) -> BatchFeature:
    def text(example: dict, turns: int) -> str:
        chat = [
            {"role": "user", "content": [{"type": "image"}, {"type": "text", "text": example["question"]}]},
            {"role": "assistant", "content": [{"type": "text", "text": example["answer"]}]},
        ]
        return processor.apply_chat_template(chat[:turns], add_generation_prompt=turns == 1)

    images = [[example["image"]] for example in examples]
    asked, batch = (
        processor(text=[text(it, turns) for it in examples], images=images, padding=True, return_tensors="pt")
        for turns in (1, 2)
    )
    # The loss is on the answer alone.
    in_answer = batch["attention_mask"].cumsum(1) > asked["attention_mask"].sum(1, keepdim=True)
    batch["labels"] = batch["input_ids"].where(in_answer & batch["attention_mask"].bool(), -100)
    return batch


def train(out: Path, name: str = MODEL, steps: int = 24, watched: bool = True) -> Trainer:
    set_seed(0)
    processor = AutoProcessor.from_pretrained(name, do_image_splitting=False)
    model = AutoModelForImageTextToText.from_pretrained(name, dtype="float32")
    lora = LoraConfig(r=8, lora_alpha=16, lora_dropout=0.05, target_modules=r".*text_model.*\.[qv]_proj")
    callback = MvlmCallback(
        tasks="pope,ai2d", data="sample", subset=0.5, max_new_tokens=8, every=steps // 3, out=out / "scores"
    )
    trainer = Trainer(
        model=get_peft_model(model, lora),
        args=TrainingArguments(
            out / "shapes",
            max_steps=steps,
            per_device_train_batch_size=2,
            learning_rate=1e-3,
            logging_steps=1,
            save_steps=steps // 3,
            remove_unused_columns=False,
            report_to="tensorboard",
        ),
        train_dataset=[drawn_example() for _ in range(steps)],
        data_collator=partial(collate, processor),
        processing_class=processor,
        callbacks=[callback] if watched else [],
    )
    trainer.train()
    return trainer


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("out", type=Path, help="the folder for the checkpoints, the logs and the scores")
    train(parser.parse_args().out)
