# What `graslab reproduce` runs, in this order, each with the CPU seconds that it takes at the real
# size of its data. docs/performance.md says how they were measured. All but the first stage need --all.
main:  # the tables that decide claims
  yaleb_protocol3: 14
  yaleb_protocol3_swapped: 8
  yaleb_training: 9
  yaleb_training_swapped: 6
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
  pie_karcher: 29
  cambridge: 53
  feret_fc: 141
  feret_dup2: 142
  feret_dup1: 240
  feret_fb: 370
  kth_windows: 4
  kth_schuldt_hand: 70
  kth_loo_hand: 1500
sweeps:  # and KTH's automatic alignment
  pie_metrics: 25
  kth_schuldt: 70
  kth_loo: 37
  feret_k: 390
  feret_neighbours: 470
  feret_features: 850
stand-ins:
  muct: 76
  muct_k: 210
  muct_neighbours: 40
  muct_features: 73
  weizmann: 10
  msr_depth: 40
  avletters: 63
  kth_small_schuldt_without_s2: 7
rivals:  # and our own stronger methods; the very longest come last
  weizmann_plus: 29
  weizmann_rivals: 37
  msr_depth_rivals: 57
  avletters_rivals: 79
  weizmann_others: 120
  msr_depth_others: 300
  muct_baselines: 210
  cambridge_rivals: 100
  kth_small_schuldt: 360
  kth_schuldt_plus: 410
  feret_plus: 340
  feret_rivals: 900
  feret_trained: 900
  kth_loo_rivals: 1200
  kth_loo_plus: 1300
  cambridge_plus: 1700
  kth_small_loo: 1830
  kth_schuldt_rivals: 2200
  feret_baselines: 83000
