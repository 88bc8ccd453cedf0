title: AVLetters, reading letters from the lips
note: The settings of gpm-plus were chosen on repetitions 1 and 2, so 'speaker' is a development figure.
dataset: avletters
splits:
  repetition:
    gallery: {repetition: [1, 2]}
    probes: {repetition: 3}
    expect: {gallery: 520, probes: 260}
  speaker: {leave_out: person, expect: {gallery: 780, probes: 780}}
