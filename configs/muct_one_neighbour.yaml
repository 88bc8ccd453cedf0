# Section 5.2.3. Each correlation is of the very features that GRM has in that reading.
title: GRM with one neighbour, against correlation, on MUCT
protocol: muct
methods:
  - grm-holistic
  - grm-holistic-printed: {method: grm-holistic, gabor_window: 15}
  - feature-correlation: {method: brute-force, warps: 0}
  - feature-correlation-printed: {method: brute-force, warps: 0, gabor_window: 15}
parameters:
  k: 1
