name: pope
title: POPE
version: 3
kind: yes_no
languages: [en, de, es, fr, it]
parallel: true
metrics: [f1, acc, yes_ratio, unread]
splits: [random, popular, adversarial]
columns: {category: [category, pope_split, split]}
sources:
  en: {dataset: lmms-lab-encoder/POPE, split: test}
  # This name is inferred from multi-ai2d, and is not confirmed.
  default: {dataset: VillanovaAI/multi-pope}
about:
  rows: 9000
  formerly: lmms-lab/POPE
  spellings: {adv: adversarial, pop: popular}
  saved_as: [POPE]
