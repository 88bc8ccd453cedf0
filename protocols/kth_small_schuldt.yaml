title: A reduced copy of KTH, by Schuldt's split
dataset: kth_small
classes: [walking, jogging, running, boxing, handclapping, handwaving]
note: >-
  The published figures are for all of KTH, aligned by hand. This copy has scenario 2 for three
  of the six actions alone, which gives away half of the class.
probes: {person: [02, 03, 05, 06, 07, 08, 09, 10, 22]}
splits:  # the scenarios of the training people
  s1:
    gallery: {person: &training [11, 12, 13, 14, 15, 16, 17, 18], scenario: s1}
    expect: {gallery: 48, probes: 189}
  s14:
    gallery: {person: *training, scenario: [s1, s4]}
    expect: {gallery: 96, probes: 189}
  s134:
    gallery: {person: *training, scenario: [s1, s3, s4]}
    expect: {gallery: 143, probes: 189}
  s1234:
    gallery: {person: *training, scenario: [s1, s2, s3, s4]}
    expect: {gallery: 167, probes: 189}
published:
  - source: Lui 2010, figure 6.7
    rank1:
      gpm: {walking: 97.9, jogging: 100, running: 91.0, boxing: 97.2, handclapping: 100, handwaving: 89.6, average: 96.0}
      gm: {walking: 63.2, jogging: 94.4, running: 58.3, boxing: 100, handclapping: 97.2, handwaving: 93.8, average: 84.5}
  - source: other authors, as quoted in Lui 2010, figure 6.7
    rank1:
      bof-svm: {walking: 99.0, jogging: 89.0, running: 80.0, boxing: 97.0, handclapping: 95.0, handwaving: 91.0, average: 91.8}
      lf-svm: {walking: 83.8, jogging: 60.4, running: 54.9, boxing: 97.9, handclapping: 59.7, handwaving: 73.6, average: 71.7}
