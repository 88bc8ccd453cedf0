# What `graslab reproduce` runs, in this order, each with the CPU seconds that it takes at the real
# size of its data. docs/performance.md says how they were measured.
methods:  # the papers' own, and the baselines that their authors made
  yaleb_protocol3: 11
  yaleb_protocol3_swapped: 6
  pie_protocol1: 73
  pie_protocol1_swapped: 47
  pie_protocol2: 66
  pie_protocol2_swapped: 43
  yaleb_protocol4: 77
  yaleb_protocol4_swapped: 40
  yaleb_ordering: 48
  yaleb_ordering_swapped: 27
  yaleb_separability: 50
  pie_separability: 25
  pie_patches: 26
  pie_metrics: 25
  pie_karcher: 29
  cambridge: 53
  kth_schuldt: 70
  kth_loo: 37
  feret_fc: 141
  feret_dup2: 142
  feret_dup1: 240
  feret_fb: 370
  feret_k: 390
  feret_neighbours: 470
  feret_features: 850
methods on stand-ins:
  muct: 76
  muct_k: 210
  muct_neighbours: 40
  muct_features: 73
  weizmann: 10
  msr_depth: 40
  avletters: 63
rivals:  # and our own stronger methods; the very longest come last
  weizmann_plus: 29
  weizmann_rivals: 37
  msr_depth_rivals: 57
  avletters_rivals: 79
  muct_baselines: 210
  cambridge_rivals: 100
  kth_schuldt_plus: 410
  feret_plus: 340
  feret_rivals: 900
  feret_trained: 900
  kth_loo_rivals: 1200
  kth_loo_plus: 1300
  cambridge_plus: 1700
  kth_schuldt_rivals: 2200
  feret_baselines: 83000
