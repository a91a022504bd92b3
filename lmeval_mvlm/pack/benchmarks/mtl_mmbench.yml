name: mtl_mmbench
title: Multilingual MMBench
version: 2
kind: circular
languages: [en, ar, pt, ru, tr, zh]
parallel: true
metrics: [circular_acc, acc, unread]
sources:
  zh: {dataset: AIDC-AI/Parrot-dataset, file: mmbench/mmbench_dev_cn.tsv}
  default: {dataset: AIDC-AI/Parrot-dataset, file: "mmbench/mmbench_dev_{language}.tsv"}
about:
  saved_as: ["MMBench_dev_{language}"]
