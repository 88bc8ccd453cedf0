# What `graslab reproduce` runs, in this order, each with the CPU seconds that it takes at the real
# size of its data. docs/performance.md says how they were measured. Later stages need --all.
main:  # the tables that decide claims
  yaleb_protocol3: 13
  yaleb_protocol3_swapped: 8
  yaleb_training: 12
  yaleb_training_swapped: 8
  pie_protocol1: 79
  pie_protocol1_swapped: 50
  pie_protocol2: 75
  pie_protocol2_swapped: 45
  yaleb_protocol4: 94
  yaleb_protocol4_swapped: 45
  yaleb_ordering: 59
  yaleb_ordering_swapped: 33
  yaleb_separability: 75
  pie_separability: 40
  pie_patches: 40
  pie_karcher: 54
  cambridge: 72
  feret_fc: 240
  feret_dup2: 200
  feret_dup1: 420
  feret_fb: 700
  kth_windows: 3
  kth_schuldt_hand: 24
  kth_loo_hand: 2240
sweeps:  # and KTH's automatic alignment
  pie_metrics: 25
  kth_schuldt: 58
  kth_loo: 36
  feret_k: 780
  feret_neighbours: 940
  feret_features: 1700
stand-ins:
  muct: 152
  muct_k: 420
  muct_one_neighbour: 35
  muct_neighbours: 80
  muct_features: 146
  weizmann: 10
  msr_depth: 40
  avletters: 63
  kth_small_schuldt_without_s2: 7
  kth_small_schuldt_hand: 15
  kth_small_loo_hand: 20
rivals:  # and our own stronger methods; the very longest come last
  weizmann_plus: 29
  weizmann_rivals: 37
  msr_depth_rivals: 57
  avletters_rivals: 79
  weizmann_others: 97
  msr_depth_others: 220
  muct_baselines: 420
  cambridge_rivals: 100
  kth_small_schuldt: 360
  kth_schuldt_plus: 410
  feret_plus: 340
  feret_rivals: 1500
  feret_trained: 900
  kth_loo_rivals: 1200
  kth_loo_plus: 1300
  cambridge_plus: 1700
  kth_small_loo: 1830
  kth_schuldt_rivals: 2200
  feret_baselines: 166000
