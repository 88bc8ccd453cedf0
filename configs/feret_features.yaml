# Figure 5.8
title: Single features on FERET
protocol: feret
methods:
  - grm-feature
  - grm-combined
  - grm-feature-printed: {method: grm-feature, gabor_window: 15}
  - grm-combined-printed: {method: grm-combined, gabor_window: 15}
sweep:  # 0 is the whole face; the regions follow in reading order
  feature: [0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16, 17, 18, 19, 20, 21, 22, 23]
