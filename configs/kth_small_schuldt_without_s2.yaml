protocol:
  title: A reduced copy of KTH, by Schuldt's split, without scenario 2
  dataset: kth_small
  classes: [walking, jogging, running, boxing, handclapping, handwaving]
  probes: {person: [02, 03, 05, 06, 07, 08, 09, 10, 22], scenario: {not: s2}}
  splits:  # the scenarios of the training people
    s1:
      gallery: {person: &training [11, 12, 13, 14, 15, 16, 17, 18], scenario: s1}
      expect: {gallery: 48, probes: 162}
    s14:
      gallery: {person: *training, scenario: [s1, s4]}
      expect: {gallery: 96, probes: 162}
    s134:
      gallery: {person: *training, scenario: [s1, s3, s4]}
      expect: {gallery: 143, probes: 162}
methods: [gpm, gm, euclidean, correlation]
parameters:
  short: loop  # as section 6.6.2 says
leaderboard: no
