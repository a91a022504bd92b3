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
  default: {dataset: VillanovaAI/multi-pope}
  pt: {dataset: amalia-llm/POPE-PT, split: test}
about:
  translated_by: {pt: AMALIA (European Portuguese)}
  inferred: VillanovaAI/multi-pope # from multi-ai2d. The name is not confirmed
  rows: 9000
  formerly: lmms-lab/POPE
  spellings: {adv: adversarial, pop: popular}
  saved_as: [POPE]
