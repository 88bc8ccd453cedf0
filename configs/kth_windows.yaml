# Beside table 6.2
protocol:
  title: KTH's actions from the size of Lui's windows alone, leaving out a person
  dataset: kth_windows
  classes: [walking, jogging, running, boxing, handclapping, handwaving]
  note: >-
    A sample is a window's frame count, width and height, and no pixel is seen. Many are equal, and
    the nearest neighbour (euclidean) gives such a tie to the first sample.
  splits:
    person: {leave_out: person, expect: {gallery: 599, probes: 599}}
methods:
  - ridge: {method: euclidean, classify: ridge}
  - euclidean
leaderboard: no
