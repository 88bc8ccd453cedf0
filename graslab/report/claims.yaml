# What the two papers claim. claims.py describes the keys, and docs/reproduction.md the verdicts.
data_sets:
  yaleb: Yale B
  pie: PIE
  feret: FERET
  muct: MUCT
  cambridge: Cambridge
  kth: KTH
  kth_small: a reduced copy of KTH
  weizmann: Weizmann
  msr_depth: MSR Action3D
  avletters: AVLetters

own_methods: [csq, grm-*, gpm]  # only these can exceed a published rate

readings:  # by chapter
  "4":
    ending: swapped
    alternative: if swapped
    meaning: probe and gallery trade places in equations (4.36) to (4.40)
  "5":
    ending: printed
    ending_marks_printed: yes
    alternative: with the narrow filter
    meaning: the Gabor filter (5.7) is cut to 3 pixels, which is in effect no filter
  "6":
    ending: all-angles
    alternative: if all angles count
    meaning: a dimension that two looped clips both lack is a right angle (section 6.4.1)

misprints:  # which affect no result
  - Equation (4.30) and the footnote on the Woodbury identity are misprinted, but (4.31) is right.
  - The sizes in (6.8) fit only once each V is transposed.
  - The mutual information (A.31) lacks a factor of one half.

claims:
  # Chapter 4
  - says: CSQ scores its published rates in protocol I, trained on a quarter of PIE and tested on the rest.
    source: table 4.1
    kind: rates
    method: csq
    own: pie_protocol1
  - says: CSQ's four baselines score their published rates in protocol I.
    source: table 4.1
    kind: rates
    method: &baselines [geodesic, cghp, naive, novelty]
    own: pie_protocol1
  - says: CSQ scores its published rates in protocol II, trained on Extended Yale B and tested on PIE.
    source: table 4.2
    kind: rates
    method: csq
    own: pie_protocol2
  - says: CSQ's four baselines score their published rates in protocol II.
    source: table 4.2
    kind: rates
    method: *baselines
    own: pie_protocol2
  - says: CSQ scores its published rates on Yale B (protocol III).
    source: table 4.3
    kind: rates
    method: csq
    own: yaleb_protocol3
  - says: CSQ's four baselines score their published rates on Yale B (protocol III).
    source: table 4.3
    kind: rates
    method: *baselines
    own: yaleb_protocol3
  - says: CSQ scores its published rates in protocol IV, trained on PIE and tested on Yale B.
    source: table 4.4
    kind: rates
    method: csq
    own: yaleb_protocol4
  - says: CSQ's four baselines score their published rates in protocol IV.
    source: table 4.4
    kind: rates
    method: *baselines
    own: yaleb_protocol4
  - says: CSQ beats the geodesic and naive methods on Yale B.
    source: table 4.3
    kind: beats
    method: csq
    rivals: [geodesic, naive]
    own: yaleb_protocol3
  - says: CSQ beats CGHP and the novelty filter on Yale B.
    source: table 4.3
    kind: beats
    method: csq
    rivals: [cghp, novelty]
    own: yaleb_protocol3
  - says: CGHP beats the novelty filter on Yale B.
    source: table 4.3
    kind: beats
    method: cghp
    rivals: novelty
    own: yaleb_protocol3
  - says: The naive method beats the novelty filter on Yale B.
    source: table 4.3
    kind: beats
    method: naive
    rivals: novelty
    own: yaleb_protocol3
  - says: CGHP beats the geodesic method where the training lights are like the probes'.
    source: table 4.3
    kind: beats
    method: cghp
    rivals: geodesic
    own: yaleb_protocol3
  - says: The geodesic method beats CGHP where the training lights are unlike the probes'.
    source: table 4.4
    kind: beats
    method: geodesic
    rivals: cghp
    own: yaleb_protocol4
  - says: Trained on PIE, CSQ is still the best method on Yale B's subset 5.
    source: table 4.4
    kind: beats
    method: csq
    rivals: *baselines
    own: yaleb_protocol4/subset5
  - says: CSQ is the best method on average over the four protocols.
    source: figure 4.7
    kind: beats
    method: csq
    rivals: *baselines
    own: &protocols [pie_protocol1, pie_protocol2, yaleb_protocol3, yaleb_protocol4]
  - says: The geodesic method is second on average, ahead of the other baselines.
    source: figure 4.7
    kind: beats
    method: geodesic
    rivals: [cghp, naive, novelty]
    own: *protocols
  - says: CSQ is robust to its training set, and scores the same on PIE if subset 5 joins that set.
    source: table 4.2
    kind: same
    within: 2
    method: csq
    rivals: csq
    own: pie_protocol2/subsets34
    rival_splits: subsets345
    rival_setting: with subset 5
  - says: The novelty filter is not robust, and falls on PIE if subset 5 joins its training set.
    source: table 4.2
    kind: beats
    method: novelty
    rivals: novelty
    own: pie_protocol2/subsets34
    rival_splits: subsets345
    rival_setting: with subset 5
  - says: CSQ is robust to its training set, and scores the same on Yale B if subset 5 joins that set.
    source: section 4.7.4
    kind: same
    within: 2
    method: csq
    rivals: csq
    own: &without5
      [yaleb_training/subset3_without5, yaleb_training/subset4_without5, yaleb_training/subset5_without5]
    rival_splits: &with5 [subset3, subset4, subset5]
    rival_setting: with subset 5
  - says: The novelty filter is not robust, and falls on Yale B if subset 5 joins its training set.
    source: section 4.7.4
    kind: beats
    method: novelty
    rivals: novelty
    own: *without5
    rival_splits: *with5
    rival_setting: with subset 5
  - says: Shuffling the order of the lights lowers CSQ's rate in protocol III.
    source: figure 4.8
    kind: beats
    method: csq
    rivals: shuffled-?
    pooled: yes
    own: yaleb_ordering/protocol3
  - says: Shuffling the order of the lights lowers CSQ's rate in protocol IV.
    source: figure 4.8
    kind: beats
    method: csq
    rivals: shuffled-?
    pooled: yes
    own: yaleb_ordering/protocol4
  - says: The geodesic method ignores the order of the lights.
    source: figure 4.8
    kind: same
    within: 2
    method: geodesic
    rivals: geodesic-shuffled
    own: yaleb_ordering/protocol3

  # Chapter 5. MUCT has no ageing, so it stands in for no claim about Dup1 or Dup2 as such.
  - says: The three GRM methods score their published rates on FERET.
    source: table 5.1
    kind: rates
    method: [grm-holistic, grm-local, grm-combined]
    own: &feret [feret_fb, feret_fc, feret_dup1, feret_dup2]
  - says: Brute force and the two tangent distances score their published rates on FERET.
    source: table 5.2
    kind: rates
    method: &aligners [brute-force, tangent-one-sided, tangent-two-sided]
    own: feret_baselines
  - says: GRM-Holistic beats brute force and both tangent distances.
    source: table 5.2
    kind: beats
    method: grm-holistic
    rivals: *aligners
    own: feret_baselines
    stand_ins: muct_baselines
  - says: GRM-Combined is the best untrained method on FERET's Dup2.
    source: table 5.1
    kind: beats
    method: grm-combined
    rivals: [lbp, sis, hgpp, gabor-jets]
    own: feret_rivals/dup2
  - says: GRM-Combined is second among untrained methods on Dup1, ahead of LBP, SIS and HGPP.
    source: table 5.1
    kind: beats
    method: grm-combined
    rivals: [lbp, sis, hgpp]
    own: feret_rivals/dup1
  - says: GRM-Holistic is second among untrained methods on Dup2, ahead of LBP, SIS and HGPP.
    source: table 5.1
    kind: beats
    method: grm-holistic
    rivals: [lbp, sis, hgpp]
    own: feret_rivals/dup2
  - says: GRM-Local beats GRM-Holistic.
    source: table 5.1
    kind: beats
    method: grm-local
    rivals: grm-holistic
    own: *feret
    stand_ins: muct
  - says: The votes of the regions and the whole face together beat the whole face alone.
    source: table 5.1
    kind: beats
    method: grm-combined
    rivals: grm-holistic
    own: *feret
    stand_ins: muct
  - says: No single region does much better than the whole face.
    source: figure 5.8
    kind: keeps_up
    within: 5
    method: grm-feature, feature=0
    rivals: grm-feature, feature=*
    own: feret_features
    stand_ins: muct_features
  - says: On Dup1, every single region does worse than the whole face.
    source: figure 5.8
    kind: beats
    method: grm-feature, feature=0
    rivals: grm-feature, feature=*
    own: feret_features/dup1
  - says: Each face's own nearest perturbations beat a fixed set of them.
    source: section 5.2.3
    kind: beats
    method: adaptive
    rivals: fixed
    own: feret_neighbours
    stand_ins: muct_neighbours
  - says: GRM's rate falls when the number of neighbours k grows past 128.
    source: figure 5.3
    kind: beats
    method: grm-holistic, k=128
    rivals: grm-holistic, k=256
    own: feret_k
    stand_ins: muct_k
  - says: About 100 neighbours are best, so that no other k does much better.
    source: figure 5.3
    kind: keeps_up
    within: 5
    method: grm-holistic, k=100
    rivals: grm-holistic, k=*
    own: feret_k
    stand_ins: muct_k
  - says: With k = 16, the nearest tenth of the gallery holds 95% of the true matches.
    source: section 5.5
    kind: survives
    published: 95
    method: grm-holistic
    own: *feret
    stand_ins: muct
  - says: The many-to-few search makes GRM's matching roughly 500 times as fast.
    source: section 5.5
    kind: speed_up
    published: 500
    method: grm-combined
    remark: >-
      The 500 is a count: a twentieth of the gallery, times 25 features. But the features are
      matched with or without the search, so that count allows at most 20.
  - says: With k = 1, the least chordal distance is the greatest correlation.
    source: section 5.2.3
    kind: same
    within: 2
    method: grm-holistic
    rivals: feature-correlation
    own: muct_one_neighbour  # the statement is about any faces
    remark: >-
      It holds for the image's own span, but (5.4) spans a difference.

  # Chapter 6
  - says: GPM and GM score their published rates on the Cambridge gestures.
    source: table 6.1
    kind: rates
    method: [gpm, gm]
    own: cambridge
  - says: GPM beats GM on the Cambridge gestures.
    source: table 6.1
    kind: beats
    method: gpm
    rivals: gm
    own: cambridge
    stand_ins: [avletters, msr_depth]
  - says: GPM beats tensor CCA on the Cambridge gestures.
    source: table 6.1
    kind: beats
    method: gpm
    rivals: tcca
    own: cambridge_plus
    stand_ins: weizmann_plus
  - says: GPM beats discriminative CCA on the Cambridge gestures.
    source: table 6.1
    kind: beats
    method: gpm
    rivals: dcc
    own: cambridge_rivals
    stand_ins: weizmann
  # The paper aligned KTH by hand, so only that alignment decides.
  - says: GPM and GM score their published rates on KTH under Schuldt's split.
    source: figure 6.7
    kind: rates
    method: [gpm, gm]
    own: kth_schuldt_hand
    stand_ins: kth_schuldt
    remark: &by_hand >-
      The paper's hand alignment depends on the class, and the sizes of its windows alone tell most
      actions apart (kth_windows).
  - says: GPM beats GM on KTH under Schuldt's split.
    source: figure 6.7
    kind: beats
    method: gpm
    rivals: gm
    own: kth_schuldt_hand
    stand_ins: [kth_schuldt, kth_small_schuldt, kth_small_schuldt_hand, weizmann, msr_depth]
  - says: GPM beats the rates that BOF+SVM and LF+SVM published for KTH under Schuldt's split.
    source: figure 6.7
    kind: beats_quoted
    method: gpm
    rivals: [bof-svm, lf-svm]
    own: kth_schuldt_hand
    stand_ins: kth_schuldt
    remark: *by_hand
  - says: GPM and GM score their published rates on KTH, leaving one out.
    source: table 6.2
    kind: rates
    method: [gpm, gm]
    own: kth_loo_hand
    stand_ins: kth_loo/person
    remark: *by_hand
  - says: GPM beats GM on KTH, leaving one out.
    source: table 6.2
    kind: beats
    method: gpm
    rivals: gm
    own: kth_loo_hand
    stand_ins: [kth_loo/person, kth_small_loo/person, kth_small_loo_hand/person, weizmann]
  - says: GPM beats GM on KTH's walking and running clips.
    source: table 6.2
    kind: beats
    method: gpm
    rivals: gm
    classes: [walking, running]
    own: kth_loo_hand
    stand_ins: [kth_loo/person, kth_small_loo/person, kth_small_loo_hand/person]
  - says: GPM beats tensor CCA on KTH, leaving one out.
    source: table 6.2
    kind: beats
    method: gpm
    rivals: tcca
    own: kth_loo_hand
    stand_ins: [kth_loo_plus/person, kth_small_loo/person, weizmann_plus]
  - says: GPM beats discriminative CCA on KTH, leaving one out.
    source: table 6.2
    kind: beats
    method: gpm
    rivals: dcc
    own: kth_loo_hand
    stand_ins: [kth_loo_rivals, kth_small_loo/person, weizmann]
  - says: GPM beats the methods of space-time interest points on KTH, leaving one out.
    source: table 6.2
    kind: beats
    method: gpm
    rivals: [stip-nmf, stip-plsa]
    own: kth_loo_hand
    stand_ins:
      [kth_loo_rivals, kth_small_loo/person,  # these have both rivals, and the others one each
      weizmann_others, weizmann_rivals, msr_depth_others, msr_depth_rivals, avletters_rivals]
    remark: *by_hand
  - says: GPM separates jogging from running, and gets more of those clips right than its rivals.
    source: table 6.2
    kind: beats
    method: gpm
    rivals: [tcca, dcc, stip-nmf, stip-plsa]
    classes: [jogging, running]
    own: kth_loo_hand
    stand_ins: kth_small_loo/person
    remark: *by_hand

  # Chang's talk. Its figures are not in its text, so the sizes and patches are ours.
  - says: The illumination subspaces of Yale B's ten people are Grassmann separable.
    source: Chang, "Classification Result"
    kind: separable
    method: msm, size=42x48
    own: yaleb_separability/people10
  - says: Yale B stays Grassmann separable when its images are collapsed to a low resolution.
    source: Chang, "Patch Collapsing"
    kind: separable
    method: ["msm, size=21x24", "msm, size=14x16", "msm, size=8x8", "msm, size=7x8"]
    own: yaleb_separability/people10
  - says: The illumination subspaces of PIE are Grassmann separable, with room lights on or off.
    source: Chang, "Classification Result"
    kind: separable
    method: msm, size=32x32
    own: pie_separability
  - says: PIE stays Grassmann separable when its images are collapsed to a low resolution.
    source: Chang, "Patch Collapsing"
    kind: separable
    method: ["msm, size=16x16", "msm, size=8x8", "msm, size=5x5"]
    own: pie_separability
  - says: PIE stays Grassmann separable from a patch of the face alone, such as the lip or nose.
    source: Chang, "Patch Projection"
    kind: separable
    method: ["msm, patch=eyes", "msm, patch=nose", "msm, patch=lip"]
    own: pie_patches
  - says: A one-dimensional Karcher mean of PIE's lip patch recognises every probe.
    source: Chang, "An Example Result"
    kind: perfect
    method: karcher, k=1
    own: pie_karcher
  - says: A one-dimensional Karcher mean beats one raw image as the gallery.
    source: Chang, "An Example Result"
    kind: beats
    method: karcher, k=1
    rivals: raw, k=1
    own: pie_karcher

  # The mathematical statements
  - says: The projection (3.17) is tangent to the Stiefel manifold, and (3.13) is the rest.
    source: section 3.2.3
    kind: identity
    method: tangent_projection
  - says: The canonical metric (3.32) counts each coordinate of a tangent vector once.
    source: section 3.4
    kind: identity
    method: canonical_metric
  - says: The positive eigenvalues of (3.42) are the cosines of the canonical angles.
    source: section 3.5.1
    kind: identity
    method: eigenvalues_are_cosines
  - says: The chordal distance is invariant under a unitary transformation.
    source: section 3.5.3
    kind: identity
    method: unitary_invariance
  - says: Nine spherical harmonics hold 99% of the Lambertian kernel's energy.
    source: section 4.2
    kind: identity
    method: harmonic_energy
  - says: The basis (4.31) is the most probable one under (4.28).
    source: section 4.3.4
    kind: identity
    method: most_probable_basis
  - says: The canonical metric of the second projection is the trace (4.35).
    source: section 4.5
    kind: identity
    method: quotient_denominator
  - says: The Gabor filter (5.7) is DC-free.
    source: section 5.3
    kind: identity
    method: gabor_is_dc_free
    remark: That needs a window that holds its envelope, which the narrow one of 3 pixels is not.
  - says: The usual factors U of the HOSVD are at a Grassmann distance of zero.
    source: section 6.3.1
    kind: identity
    method: column_factors_coincide
  - says: Canonical angles are invariant to nonsingular maps of the data.
    source: section A.2.1
    kind: identity
    method: linear_invariance
    remark: The maps recombine each set's members.
  - says: Canonical vectors of different correlations are uncorrelated.
    source: section A.2.2
    kind: identity
    method: uncorrelated_vectors
