name: xmmmu
title: xMMMU
version: 2
kind: mixed
languages: [en, ar, fr, hi, id, ja, pt]
parallel: true
english_has_more: true
sources:
  default: {dataset: neulab/PangeaBench-xmmmu, split: "{language}"}
about:
  saved_as: ["mmmu_{language}_val"]
  spellings: {indonesian: id}
