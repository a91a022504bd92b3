name: mtvqa
title: MTVQA
version: 2
kind: short_answer
languages: [ar, de, fr, it, ja, ko, ru, th, vi]
parallel: false
pooled: true
sources:
  default: {dataset: ByteDance/MTVQA, split: test}
about:
  saved_as: [MTVQA_TEST, mtvqa]
