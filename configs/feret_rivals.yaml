title: GRM and the rivals of table 5.1 on FERET
protocol: feret
methods:
  - grm-combined
  - grm-holistic
  - grm-combined-printed: {method: grm-combined, gabor_window: 15}
  - grm-holistic-printed: {method: grm-holistic, gabor_window: 15}
  - lbp
  - weighted-lbp
  - sis
  - gabor-jets
  - hgpp
