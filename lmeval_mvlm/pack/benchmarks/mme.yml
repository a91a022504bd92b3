name: mme
title: MME
version: 3
kind: yes_no
languages: [en, de, es, fr, it]
parallel: true
metrics: [score, perception, cognition, unread]
subtasks:
  perception: [existence, count, position, color, posters, celebrity, scene, landmark, artwork, OCR]
  cognition: [commonsense_reasoning, numerical_calculation, text_translation, code_reasoning]
columns: {category: [category, subtask]}
sources:
  en: {dataset: lmms-lab-encoder/MME, split: test}
  # This name is inferred from multi-ai2d, and is not confirmed.
  default: {dataset: VillanovaAI/multi-mme}
about:
  rows: 2374
  spellings: {poster: posters, colour: color}
  formerly: lmms-lab/MME
  saved_as: [MME]
