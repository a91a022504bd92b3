name: maxm
title: MaXM
version: 2
kind: short_answer
languages: [en, fr, he, hi, ro, th, zh]
parallel: false
sources:
  he: {dataset: neulab/PangeaBench-maxm, split: iw}
  default: {dataset: neulab/PangeaBench-maxm, split: "{language}"}
about:
  spellings: {iw: he}
