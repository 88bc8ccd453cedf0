protocol: msr_skeleton
methods: [gpm-plus, chordal, projection-ridge, dtw]
