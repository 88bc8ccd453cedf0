# Table 5.2
title: GRM against brute force and tangent distances on FERET
protocol: feret
methods:
  - brute-force
  - tangent-one-sided
  - tangent-two-sided
  - grm-holistic
  - brute-force-printed: {method: brute-force, gabor_window: 15}
  - tangent-one-sided-printed: {method: tangent-one-sided, gabor_window: 15}
  - tangent-two-sided-printed: {method: tangent-two-sided, gabor_window: 15}
  - grm-holistic-printed: {method: grm-holistic, gabor_window: 15}
