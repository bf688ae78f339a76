"""The experiments of Ono, Sasaki and Iwata's paper on the observer learner."""
