# Table 5.1
title: FERET Dup2
protocol: feret
splits: [dup2]
methods:
  - grm-holistic
  - grm-local
  - grm-combined
  - grm-holistic-printed: {method: grm-holistic, gabor_window: 15}
  - grm-local-printed: {method: grm-local, gabor_window: 15}
  - grm-combined-printed: {method: grm-combined, gabor_window: 15}
  - euclidean
  - correlation
