"""Online learners of vowel categories and context shifts."""
