name: m3exam
title: M3Exam
version: 2
kind: choice
languages: [en, af, it, pt, th, vi, zh]
parallel: false
sources:
  af: {dataset: neulab/PangeaBench-m3exam, split: afrikaans}
  en: {dataset: neulab/PangeaBench-m3exam, split: english}
  it: {dataset: neulab/PangeaBench-m3exam, split: italian}
  pt: {dataset: neulab/PangeaBench-m3exam, split: portuguese}
  th: {dataset: neulab/PangeaBench-m3exam, split: thai}
  vi: {dataset: neulab/PangeaBench-m3exam, split: vietnamese}
  zh: {dataset: neulab/PangeaBench-m3exam, split: chinese}
about:
  spellings: {afrikaans: af}
