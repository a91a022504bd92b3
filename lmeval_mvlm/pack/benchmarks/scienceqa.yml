name: scienceqa
title: ScienceQA
version: 3
kind: choice
languages: [en, de, es, fr, it]
parallel: true
metrics: [acc, unread]
columns: {category: subject}
sources:
  en: {dataset: lmms-lab-encoder/ScienceQA, config: ScienceQA-IMG, split: test, answers: index0}
  # This name is inferred from multi-ai2d, and is not confirmed.
  default: {dataset: VillanovaAI/multi-scienceqa}
about:
  rows: 2017
  one_question_an_image: true
  formerly: lmms-lab/ScienceQA
  saved_as: [ScienceQA_TEST, scienceqa_img]
