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
  default: {dataset: VillanovaAI/multi-mme}
  pt: {dataset: amalia-llm/MME-PT, split: test}
about:
  translated_by: {pt: AMALIA (European Portuguese)}
  inferred: VillanovaAI/multi-mme # from multi-ai2d. The name is not confirmed
  rows: 2374
  spellings: {poster: posters, colour: color}
  formerly: lmms-lab/MME
  saved_as: [MME]
