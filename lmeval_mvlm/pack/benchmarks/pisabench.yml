name: pisabench
title: PISA-Bench
version: 2
kind: choice
languages: [en, de, es, fr, it, zh]
parallel: true
metrics: [acc, unread]
sources:
  zh: {dataset: PisaBench/pisa-bench, split: ch, answers: index0}
  default: {dataset: PisaBench/pisa-bench, split: "{language}", answers: index0}
