"""Two glosses that are no words: the English plural and past, which many languages say with a word or affix."""

PLURAL, PAST = "-s", "-ed"

# An ending lies in the direction that leads from these words to their forms.
LEMMAS = {
    PLURAL: "book car house city student animal river idea law problem village letter",
    PAST: "walk open ask want decide help arrive play start continue agree receive",
}
FORMS = {
    PLURAL: "books cars houses cities students animals rivers ideas laws problems villages letters",
    PAST: "walked opened asked wanted decided helped arrived played started continued agreed received",
}
