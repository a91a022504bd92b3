name: mmmb
title: MMMB
version: 2
kind: choice
languages: [en, ar, pt, ru, tr, zh]
parallel: true
metrics: [acc, unread]
sources:
  zh: {dataset: AIDC-AI/Parrot-dataset, file: mmmb/mmmb_cn.tsv}
  default: {dataset: AIDC-AI/Parrot-dataset, file: "mmmb/mmmb_{language}.tsv"}
