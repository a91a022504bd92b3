name: mmbench
title: MMBench
version: 3
kind: circular
languages: [en, de, es, fr, it]
parallel: true
metrics: [circular_acc, acc, unread]
sources:
  # The test split has no answers.
  en: {dataset: lmms-lab-encoder/MMBench, config: en, split: dev}
  default: {dataset: VillanovaAI/multi-mmbench}
  zh: {dataset: lmms-lab-encoder/MMBench, config: cn, split: dev}
  ru: {dataset: deepvk/MMBench-ru, split: dev}
  ko: {dataset: NCSOFT/K-MMBench, split: dev}
about:
  translated_by: {zh: MMBench's authors, ru: deepvk, ko: NCSOFT}
  inferred: VillanovaAI/multi-mmbench # from multi-ai2d. The name is not confirmed
  rows: 4329
  originals: 1164
  formerly: lmms-lab/MMBench
  saved_as: ["MMBench_DEV_{language}", "mmbench_{language}_dev", "mmbench_{language}_dev_results"]
