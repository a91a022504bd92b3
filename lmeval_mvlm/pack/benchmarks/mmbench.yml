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
  # This name is inferred from multi-ai2d, and is not confirmed.
  default: {dataset: VillanovaAI/multi-mmbench}
about:
  rows: 4329
  originals: 1164
  formerly: lmms-lab/MMBench
  saved_as: ["MMBench_DEV_{language}", "mmbench_{language}_dev", "mmbench_{language}_dev_results"]
