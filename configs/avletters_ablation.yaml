title: GPM-plus within AVLetters' gallery, less one part at a time
protocol:
  dataset: avletters
  note: Settings were chosen on these clips, which are the gallery of 'avletters'.
  gallery: {repetition: [1, 2]}
  probes: {repetition: [1, 2]}
  splits:
    speaker: {leave_out: person, expect: {gallery: 520, probes: 520}}
methods:
  - gpm-plus
  - no-halves: {method: gpm-plus, halves: no}
  - no-flow: {method: gpm-plus, channels: [change, edges]}
  - no-change: {method: gpm-plus, channels: [flow, edges]}
  - no-edges: {method: gpm-plus, channels: [flow, change]}
parameters:
  align: none  # the view that this gallery chooses
leaderboard: no
