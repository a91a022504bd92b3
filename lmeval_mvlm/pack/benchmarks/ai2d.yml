name: ai2d
title: AI2D
version: 3
kind: choice
languages: [en, de, es, fr, it]
parallel: true
metrics: [acc, unread]
sources:
  en: {dataset: lmms-lab-encoder/ai2d, split: test, answers: index0}
  default: {dataset: VillanovaAI/multi-ai2d}
  pt: {dataset: amalia-llm/AI2D-PT, split: test, answers: index0}
about:
  translated_by: {pt: AMALIA (European Portuguese)}
  rows: 3088
  sample: arrows
  formerly: lmms-lab/ai2d
  saved_as: [AI2D_TEST, ai2d]
