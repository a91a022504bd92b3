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
  default: {dataset: VillanovaAI/multi-scienceqa}
about:
  inferred: VillanovaAI/multi-scienceqa # from multi-ai2d. The name is not confirmed
  rows: 2017
  one_question_an_image: true
  formerly: lmms-lab/ScienceQA
  saved_as: [ScienceQA_TEST, scienceqa_img]
