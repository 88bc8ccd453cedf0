# What the two papers claim. Each claim is about `method`, and is of one kind:
#   rates     in these tables, its published rates lie within our 95% intervals
#   beats     it is significantly ahead of each of these
#   rivals    it is not significantly behind any of these
#   at_least  this column of summary.csv reaches this value in every row
#   leads     no other value of a sweep is ahead of this one in every split
# `own` lists the configs on the papers' data, and `stand_ins` those that count while they are not
# run. CONFIG/a+b keeps to some splits, whose probes must not overlap; `where`, to swept values.
claims:
  - {says: CSQ's rates on PIE, source: "tables 4.1, 4.2", method: csq, rates: ["4.1", "4.2"]}
  - {says: CSQ's rates in protocol III, source: table 4.3, method: csq, rates: "4.3"}
  - {says: CSQ's rates in protocol IV, source: table 4.4, method: csq, rates: "4.4"}
  - says: CSQ's baselines' rates
    source: table 4.3
    method: [geodesic, cghp, naive, novelty]
    rates: "4.3"
  - says: CSQ beats geodesic and naive
    source: table 4.3
    method: csq
    beats: [geodesic, naive]
    own: yaleb_protocol3
  - says: CSQ beats CGHP and novelty
    source: table 4.3
    method: csq
    beats: [cghp, novelty]
    own: yaleb_protocol3
  - {says: CGHP beats novelty, source: table 4.3, method: cghp, beats: novelty, own: yaleb_protocol3}
  - {says: Naive beats novelty, source: table 4.3, method: naive, beats: novelty, own: yaleb_protocol3}
  - says: Shuffling the lights hurts CSQ
    source: figure 4.8
    method: csq
    beats: [shuffled-1, shuffled-2, shuffled-3, shuffled-4, shuffled-5, shuffled-6]
    own: yaleb_ordering/protocol3

  - says: GRM's rates on FERET
    source: table 5.1
    method: [grm-holistic, grm-local, grm-combined]
    rates: "5.1"
  - says: GRM's baselines' rates
    source: table 5.2
    method: [brute-force, tangent-one-sided, tangent-two-sided]
    rates: "5.2"
  - says: GRM beats those baselines
    source: table 5.2
    method: grm-holistic
    beats: [brute-force, tangent-one-sided, tangent-two-sided]
    own: feret_baselines/fb+fc+dup1
    stand_ins: muct_baselines
  - says: GRM rivals the best untrained
    source: table 5.1
    method: grm-combined
    rivals: [lbp, sis, hgpp, gabor-jets]
    own: feret_rivals/dup2
    stand_ins: [muct_rivals, yaleb_rivals]
  - says: Regions' votes add to the face
    source: table 5.1
    method: grm-combined
    beats: grm-holistic
    own: [feret_fb, feret_dup1]
    stand_ins: muct
  - says: No region beats the whole face
    source: figure 5.8
    method: grm-feature
    leads: {feature: "0"}
    own: feret_features
    stand_ins: muct_features
  - says: Adaptive neighbours beat fixed
    source: section 5.2.3
    method: adaptive
    beats: fixed
    own: feret_neighbours/fb+fc+dup1
    stand_ins: muct_neighbours
  - says: 95% survive the first stage
    source: section 5.5
    method: grm-holistic
    at_least: {survives1: 95}
    own: [feret_fb, feret_fc, feret_dup1, feret_dup2]
    stand_ins: muct

  - {says: GPM's rates on Cambridge, source: table 6.1, method: [gpm, gm], rates: "6.1"}
  - {says: GPM's rates on KTH, source: "figure 6.7, table 6.2", method: [gpm, gm], rates: ["6.7", "6.2"]}
  - says: GPM beats GM
    source: tables 6.1, 6.2
    method: gpm
    beats: gm
    own: [cambridge, kth_loo/person]
    stand_ins: [weizmann, msr_depth, avletters/speaker]
  - {says: GPM beats DCC, source: table 6.1, method: gpm, beats: dcc, own: cambridge_rivals, stand_ins: weizmann}
  - says: GPM beats tensor CCA
    source: table 6.1
    method: gpm
    beats: tcca
    own: cambridge_plus
    stand_ins: weizmann_plus
  - says: GPM beats local features
    source: table 6.2
    method: gpm
    beats: [stip-svm, stip-plsa]
    own: kth_loo_rivals
    stand_ins: [weizmann_rivals, msr_depth_rivals, avletters_rivals]

  - says: Yale B is separable
    source: Chang
    method: msm
    at_least: &separable {separable: 100}
    where: {size: 42x48}
    own: yaleb_separability
  - says: It stays so down to 7x8
    source: Chang
    method: msm
    at_least: *separable
    where: {size: [21x24, 14x16, 8x8, 7x8]}
    own: yaleb_separability
  - says: PIE is, by the smallest angle
    source: Chang
    method: msm
    at_least: *separable
    own: pie_separability
  - {says: So are its patches, source: Chang, method: msm, at_least: *separable, own: pie_patches}
  - {says: One Karcher direction scores 100, source: Chang, method: karcher, rates: pie_karcher}
  - says: It beats one raw image
    source: Chang
    method: karcher
    beats: raw
    where: {k: 1}
    own: pie_karcher

notes:
  - Rates match if the published one is within our 95% interval. To beat takes McNemar's p < 0.05.
  - A stand-in is other data, or a reduced copy. Every rival is our own implementation.
  - "For the weak published baselines, see: graslab table yaleb_protocol3_swapped"
other_configs: [yaleb_protocol3_swapped, yaleb_protocol4_swapped, pie_metrics]
