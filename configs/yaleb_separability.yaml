# Chang: illumination spaces, and patch collapsing
protocol: yaleb_separability
methods:
  - msm: {dimension: 21}  # every image. At 5x5, any two such spans meet, so all distances tie
  - msm-9: {method: msm, dimension: 9}  # which nine dimensions avoid
  - chordal: {dimension: 21}
sweep:
  size: [42x48, 21x24, 14x16, 8x8, 7x8, 5x5]
