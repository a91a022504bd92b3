name: xgqa
title: xGQA
version: 2
kind: short_answer
languages: [en, bn, de, id, ko, pt, ru, zh]
parallel: true
sources:
  default: {dataset: neulab/PangeaBench-xgqa, split: "{language}"}
about:
  rows: 9666
