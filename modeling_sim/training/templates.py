"""English phrases for generated dialogues. They assume no domain: slots and values come from the ontology.

Choices are separated by "|". `{value}` and `{slot}` name a goal, `{old}` is a value that the user does not want,
`{thing}` is any noun and `{wish}` is one or more goals.
"""


def _choices(text: str) -> list[str]:
    return [" ".join(choice.split()) for choice in text.split("|")]


THINGS = _choices("""one|one|option|option|thing|item|place|service|product|choice|offer|deal|model|booking|order|plan|
    package|match|result|version|ticket|room|course|spot|provider|listing|appointment|unit|venue|shop|trip|set""")
SUBJECTS = _choices("I|I|we|we are|I am|I would|my|they|let's|just|")
GREETINGS = _choices("hi,|hello,|hello.|hey|hi there,|good morning.|excuse me,|well,|um|so|ok,|okay.|great.|hmm,")
COURTESIES = _choices("""please|, please|, please.|. thanks|. thank you.|if possible|if you can|. can you help?|
    , if there is one|. what do you have?|. any suggestions?|. is there anything like that?|for me|for today""")

GOAL = _choices("""{value}|{value}|{value}|{value} {slot}|a {value} {thing}|a {value} {thing}|something {value}|
    a {thing} that is {value}|a {thing} in the {value} {slot}|a {thing} with {value} {slot}|the {value} {thing}|
    a {thing} in the {value}|a {thing} for {value}|a {thing} that has {value}|some {value}|anything {value}|
    any {value} {thing}|any {thing} with {value}|the {value} kind|a {thing} on {value}|a {value} {slot} {thing}""")
MORE_GOAL = _choices("""and {value}|, {value}|in the {value}|in the {value} {slot}|with {value}|with {value} {slot}|
    that is {value}|that has {value} {slot}|for {value}|on the {value}|at {value}|, preferably {value}|in {value}|
    . it should be {value}|and it has to be {value}|, {slot} {value}|. the {slot} should be {value}|
    which offers {value} {slot}|of the {value} type|. I want it {value}|but {value}""")
NAMED_GOAL = _choices("""{value} {slot}|{slot} {value}|a {thing} with {value} {slot}|the {slot} to be {value}|
    {value} as the {slot}|{value} for the {slot}|a {thing} with {slot} {value}|a {slot} of {value}""")
MORE_NAMED_GOAL = _choices("""and {value} {slot}|, {slot} {value}|with {value} {slot}|for {value} {slot}|
    and the {slot} is {value}|. the {slot} should be {value}|with {value} as the {slot}|with a {slot} of {value}""")
STACKED_GOALS = _choices("a {wish} {thing}|a {wish} {thing}|{wish}|something {wish}|the {wish} {thing}")
WITH_FEATURE = _choices("with {slot}|that has {slot}|including {slot}|that comes with {slot}|and I need {slot}")
WITHOUT_FEATURE = _choices("without {slot}|with no {slot}|, no {slot}|and I don't need {slot}|that has no {slot}")
INFORM = _choices("""I want {wish}|I need {wish}|I'd like {wish}|I would like {wish}|I'm looking for {wish}|{wish}|
    I am looking for {wish}|looking for {wish}|can you find me {wish}?|do you have {wish}?|is there {wish}?|{wish}|
    could I get {wish}?|please find {wish}|show me {wish}|give me {wish}|I'm after {wish}|help me find {wish}|
    are there any {wish}?|where can I get {wish}?|can you recommend {wish}?|we need {wish}|I'm interested in {wish}|
    I'd prefer {wish}|let's go with {wish}|tell me about {wish}|I was hoping for {wish}|get me {wish}|I'll take {wish}|
    I want to book {wish}|what do you have in the way of {wish}?|I am trying to find {wish}|{wish} would be great""")
ANSWER = _choices("""{value}|{value}|{value}|{value}.|{value} please|{value}, I think|the {value} one|{value} {slot}|
    {value} is fine|{value} would be good|I'd like {value}|I prefer {value}|let's say {value}|make it {value}|
    maybe {value}|probably {value}|it should be {value}|in the {value}|I'll go for {value}|it's {value}|
    the {value}|near the {value}|{value} sounds good|{value} works for me|yes, {value}|
    the {value} {thing} sounds nice""")
CHANGE = _choices("""how about {wish}?|what about {wish}?|how about {wish} instead?|then {wish}|let's try {wish}|
    ok, {wish} then|actually, I want {wish}|actually make it {wish}|can you try {wish}?|change it to {wish}|
    is there {wish} instead?|in that case I'll take {wish}|sorry, I meant {wish}|no, {wish}|switch to {wish}|
    on second thought, {wish}|do you have {wish} then?|no, I said {wish}|wait, I'd rather have {wish}|
    that's fine. how about {wish}?|yes, try {wish}|I changed my mind, {wish}""")
CORRECTION = _choices("""not {old}, {value}|no, not {old}, {value}|{value}, not {old}|{value} instead of {old}|
    I said {value}, not {old}|I don't want {old}, I want {value}|change {old} to {value}|forget {old}, make it {value}|
    {value} rather than {old}|not {old} but {value}|instead of {old}, how about {value}?|no {old}, {value} please|
    if there is no {old}, then {value}|I want {value} {slot}, not {old}|switch from {old} to {value}|
    sorry, not {old} {slot}, I meant {value}|actually not {old}. {value} please|I'd prefer {value} over {old}""")
SECOND_CHOICE = _choices(""". if not, {old}|, or failing that {old}|. if there is none, {old} will do|, otherwise {old}|
    . my second choice is {old}|. if you have nothing like that, I could take {old}|. if not, then how about {old}?|
    , and {old} only if that is not possible|. if that is unavailable, I would try {old} {slot}|, or else {old}""")
REFUSAL = _choices("""not {old}|anything but {old}|I don't want {old}|I don't like {old}|no {old} please|
    nothing {old}|definitely not {old}|I hate {old}""")
ANY = _choices("""any|any|anything|anything is fine|any will do|I don't care|I don't mind|don't care|doesn't matter|
    it doesn't matter|it does not matter|no preference|I have no preference|whatever|whichever|either is fine|
    any is fine|I'm not fussy|you choose|surprise me|it's all the same to me|not important|anywhere|any time|
    any kind|no, I don't care|I do not care|not really, anything works|up to you|I'm open to anything|any {thing}|
    no, any {thing} is fine|I really don't mind which|no particular preference|any of them is okay""")
ANY_NAMED = _choices("""any {slot}|any {slot} is fine|any {slot} will do|I don't care about the {slot}|
    the {slot} doesn't matter|{slot} does not matter|I don't mind the {slot}|no preference on {slot}|
    whatever {slot}|the {slot} is not important|I have no {slot} preference|any kind of {slot}|it can be any {slot}|
    I don't care what {slot}|it doesn't matter which {slot}|I do not care about {slot}|{slot} is not an issue|
    no specific {slot}|no particular {slot}|I have no {slot} in mind|any type of {slot} works|I'm flexible on {slot}""")
NO_PREFERENCE = _choices("no|nope|not really|no I don't|none|no, none at all|not particularly|I do not")
MORE_ANY = _choices(
    "in any {slot}|with any {slot}|, any {slot}|regardless of {slot}|of any {slot}|no matter the {slot}"
)
CLEAR = _choices("""clear the {slot}|remove the {slot}|remove the {slot} filter|reset the {slot}|unset the {slot}|
    delete the {slot} I gave you|take the {slot} off my request""")
REQUEST = _choices("""what is the {slot}?|what's the {slot}?|what's their {slot}?|can I have the {slot}?|{slot}|
    could you give me the {slot}?|tell me the {slot}|I need the {slot}|{slot} please|may I have its {slot}?|
    do you know the {slot}?|please send me the {slot}|I'd like to know the {slot}|and the {slot}?|
    what {slot} is it?|which {slot} does it have?|can you tell me their {slot}?|what kind of {slot} is that?|
    yes, the {slot} please|I would like their {slot}|what is the {slot} of that {thing}?""")
MORE_REQUEST = _choices("""and the {slot}|, and their {slot} please|. what is the {slot}?|. I also need the {slot}|
    and tell me the {slot}|. can I get the {slot}?|, and what's its {slot}?|and give me their {slot}""")
QUESTION = _choices("""is it {value}?|is that {value}?|is it {value}|is that one {value}?|is this {thing} {value}?|
    are they {value}?|is it in the {value}?|does it have {value}?|would you say it is {value}?|so is it very {value}?|
    is that {thing} {value} or not?|do you know if it is {value}?|was that one {value}?|how {value} is it?""")
YES = _choices("""yes|yes|yes please|yeah|yep|right|correct|that's right|yes, that is correct|exactly|sure|
    yes I do|that's it|yes, thanks|indeed|absolutely|ok yes""")
NO = _choices("""no|no|nope|no thanks|that's wrong|no, that's not right|not that|no I don't|wrong|not at all|
    no, that is not what I said|nah|no thank you""")
SMALL_TALK = _choices("""hello|hi there|thanks|thank you|thank you very much|ok|okay|great|sounds good|one moment|
    how are you?|let me think|hold on a second|hmm|sorry, what?|can you repeat that?|are you a robot?|I see|cool|
    nice weather today|that's interesting|is there anything else?|do you have any others?|what else is there?|
    can you help me?|I had a long day|my friend told me about you|you are very helpful|haha|good to know|
    I'm not sure yet|give me a minute|who am I talking to?|tell me a joke|I'll ask my partner|good evening|
    another {thing} please|that {thing} is fine|perfect, that will do|what can you do?|never been there before""")
GOODBYE = _choices("""thank you, goodbye|thanks, bye|bye|that's all, thanks|no, that is all I need|goodbye|
    no thanks, have a nice day|great, thanks for your help|that will be all|nothing else, thank you|see you""")

SYSTEM_WELCOME = _choices("Hello, how can I help?|Welcome! What are you looking for?|Hi. What can I do for you today?")
SYSTEM_ASK = _choices("""What {slot} would you like?|Which {slot}?|What {slot}?|Do you have a {slot} in mind?|
    What kind of {slot} do you want?|Any preference for the {slot}?|Do you have a preferred {slot}?|And the {slot}?|
    Which {slot} are you looking for?|Please tell me the {slot}.|What {slot} do you prefer?|What kind of {slot}?|
    Is there a particular {slot} you are interested in?|Can you narrow it down by {slot}?""")
SYSTEM_ASK_WHETHER = _choices("""Do you have a preference for the {slot}?|Do you have a particular {slot} in mind?|
    Any preferred {slot}?|Do you care about the {slot}?|Are you after a specific {slot}?""")
SYSTEM_ASK_TWO = _choices("""Which {slot} or {other} would you like?|Do you have a {slot} or {other} in mind?|
    What {slot} and {other} do you want?|Any preference on {slot}, or on {other}?|What {slot}? And which {other}?""")
SYSTEM_SELECT = _choices("""Would you like {value} or {old}?|Do you prefer {old} or {value}?|{value} or {old} {slot}?|
    One is {value} and another is {old}. Which do you prefer?|I have {old} and {value}. Which would suit you?""")
SYSTEM_FOUND = _choices("""There are several {wish} options.|I found a few {wish} matches.|Okay, {wish}.|
    Got it: {wish}.|We have many that are {wish}.|Sure.|I can help with that.""")
SYSTEM_CONFIRM = _choices("""Did you say {value}?|You want {value}, is that right?|So the {slot} is {value}?|
    Do you want {value} {slot}?|Just to confirm, {value} {slot}?|You are looking for a {value} {thing}, right?|
    Was that {value}?|Do you mean {value}?|Would you like {value}?|Is {value} correct?|Shall I look for {value}?|
    {value}, correct?|Let me check: you said {value}?|Did I hear {value} {slot}?|You'd like {value} {slot}, yes?|
    Am I right that you want {value}?|Is the {slot} {value}?|Is {value} the {slot}?|
    Can you confirm {value}?|So, {value} {slot}. Is that correct?""")
SYSTEM_FAIL = _choices("""Sorry, there is no {wish} {thing}.|I could not find anything {wish}.|Nothing matches that.|
    We have nothing {wish}. Would you like something else?|I'm sorry, {wish} is not available. Try another {slot}?""")
SYSTEM_OFFER = _choices("""I found a {wish} {thing}.|Here is one that is {wish}.|This {thing} is {wish}.|
    There is a {thing} with {wish}. Would you like to know more?|I have a match for you.|You asked for {wish}.|
    The best match is {wish}. Anything else?|Okay, I am searching for {wish}.|So far I have {wish}.|
    You want {wish}.|Noted: {wish}.""")
SYSTEM_TELL = _choices("""Here is the {slot}.|I have sent you the {slot}. Anything else?|The {slot} is on its way.|
    Sure, the {slot} is in your inbox. Can I help with anything else?|Is there anything else I can do?""")
SYSTEM_ASK_FEATURE = _choices("""Would you like {slot}?|Do you want {slot}?|Do you need {slot}?|Shall I add {slot}?|
    Should it include {slot}?|With {slot}?|Would you like {slot} with that?|Is {slot} required?""")
SYSTEM_ANYTHING_ELSE = _choices("Anything else?|Done. Can I help with anything else?|All set. What else can I do?|")

NO_THANKS = _choices("no|no thanks|nope|no need|not this time|no, I don't|no thank you|nah|not needed|I'll pass")
TASK = _choices("I want to {wish}|I need to {wish}|can you help me {wish}?|I'd like to {wish}|please {wish}|{wish}")
SAME = _choices(
    "with the same {slot}|in the same {slot}|for the same {slot}|, same {slot}|on the same {slot} as before"
)
NUMBERS = _choices("one|two|three|four|five|six|seven|eight|nine|ten|eleven|twelve|fifteen|twenty|twenty one|thirty")

# An invented boolean slot in a real dialogue: its name and description, and clauses that end a sentence.
FEATURE_NAMES = _choices("{slot}|{slot}|has {slot}|is {slot}|add {slot}|{slot} included|with {slot}|{slot} needed")
FEATURE_DESCRIPTIONS = _choices("""Whether {slot} is included|Whether it has {slot}|Whether or not to add {slot}|
    True if it is {slot}|Whether the user wants {slot}|Flag for {slot}|Whether to get {slot} with it""")
FEATURE_ON = _choices("""with {slot}|with {slot}|, with {slot}|and {slot}|including {slot}|, {slot} included|
    . It is {slot}|. It has {slot}|, and add {slot}|that has {slot}|. {slot} is needed|, as a {slot} one|plus {slot}|
    and it should be {slot}|with the {slot} option|. There will be {slot}|, and make it {slot}""")
FEATURE_OFF = _choices("""without {slot}|without {slot}|, without any {slot}|with no {slot}|, no {slot}|and no {slot}|
    . It is not {slot}|. It has no {slot}|, {slot} not included|. {slot} is not needed|but not {slot}|, not {slot}|
    and it won't be {slot}|. There is no {slot}|, and don't add {slot}|that doesn't have {slot}|excluding {slot}""")
FEATURE_QUESTION = _choices("Does it have {slot}?|Is it {slot}?|Is {slot} included?|And is there {slot}?")

FEATURE, NO_FEATURE = _choices("{slot}|{slot}|with {slot}"), _choices("no {slot}|no {slot}|without {slot}")
PREPOSITIONS = _choices("from|to|at|on|by|for|until|before|after|via")
ROLE_PREPOSITIONS = {"origin": "from", "source": "from", "departure": "from", "destination": "to"}
BEFORE_PREPOSITION = _choices("|one|to go|a {thing}")
