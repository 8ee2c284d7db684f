"""English phrases for generated dialogues. They assume no domain: slots and values come from the ontology.

Choices are separated by "|". `{value}` and `{slot}` name a goal, `{old}` is a value that the user does not want,
`{thing}` is any noun, `{wish}` is one or more goals, and FILLERS has the words for the rest.
"""


def choices(text: str) -> list[str]:
    return [" ".join(choice.split()) for choice in text.split("|")]


THINGS = choices("""one|one|option|option|thing|item|place|service|product|choice|offer|deal|model|booking|order|plan|
    package|match|result|version|ticket|room|course|spot|provider|listing|appointment|unit|venue|shop|trip|set""")
SUBJECTS = choices("I|I|we|we are|I am|I would|my|they|let's|just|")
GREETINGS = choices("""hi,|hello,|hello.|hey|hi there,|good morning.|excuse me,|well,|oh,|
    um|so|ok,|okay.|great.|hmm,""")
COURTESIES = choices("""please|, please|, please.|. thanks|. thank you.|if possible|if you can|. can you help?|
    , if there is one|. what do you have?|. any suggestions?|. is there anything like that?|for me|for today""")

GOAL = choices("""{value}|{value}|{value}|{value} {slot}|a {value} {thing}|a {value} {thing}|something {value}|
    a {thing} that is {value}|a {thing} in the {value} {slot}|a {thing} with {value} {slot}|the {value} {thing}|
    a {thing} in the {value}|a {thing} for {value}|a {thing} that has {value}|some {value}|anything {value}|
    any {value} {thing}|any {thing} with {value}|the {value} kind|a {thing} on {value}|a {value} {slot} {thing}""")
MORE_GOAL = choices("""and {value}|, {value}|in the {value}|in the {value} {slot}|with {value}|with {value} {slot}|
    that is {value}|that has {value} {slot}|for {value}|on the {value}|at {value}|, preferably {value}|in {value}|
    . it should be {value}|and it has to be {value}|, {slot} {value}|. the {slot} should be {value}|
    which offers {value} {slot}|of the {value} type|. I want it {value}|but {value}""")
NAMED_GOAL = choices("""{value} {slot}|{slot} {value}|a {thing} with {value} {slot}|the {slot} to be {value}|
    {value} as the {slot}|{value} for the {slot}|a {thing} with {slot} {value}|a {slot} of {value}""")
MORE_NAMED_GOAL = choices("""and {value} {slot}|, {slot} {value}|with {value} {slot}|for {value} {slot}|
    and the {slot} is {value}|. the {slot} should be {value}|with {value} as the {slot}|with a {slot} of {value}""")
STACKED_GOALS = choices("a {wish} {thing}|a {wish} {thing}|{wish}|something {wish}|the {wish} {thing}")
WITH_FEATURE = choices("with {slot}|that has {slot}|including {slot}|that comes with {slot}|and I need {slot}")
WITHOUT_FEATURE = choices("""without {slot}|with no {slot}|, no {slot}|and I don't need {slot}|that has no {slot}|
    but no {slot}|but without {slot}|and no {slot}""")
INFORM = choices("""I want {wish}|I need {wish}|I'd like {wish}|I would like {wish}|I'm looking for {wish}|{wish}|
    I am looking for {wish}|looking for {wish}|can you find me {wish}?|do you have {wish}?|is there {wish}?|{wish}|
    could I get {wish}?|please find {wish}|show me {wish}|give me {wish}|I'm after {wish}|help me find {wish}|
    are there any {wish}?|where can I get {wish}?|can you recommend {wish}?|we need {wish}|I'm interested in {wish}|
    I'd prefer {wish}|let's go with {wish}|tell me about {wish}|I was hoping for {wish}|get me {wish}|I'll take {wish}|
    I want to book {wish}|what do you have in the way of {wish}?|I am trying to find {wish}|{wish} would be great|
    where is the nearest {wish}?|where can I find {wish}?|which is the best {wish}?""")
ANSWER = choices("""{value}|{value}|{value}|{value}.|{value} please|{value}, I think|the {value} one|{value} {slot}|
    {value} is fine|{value} would be good|I'd like {value}|I prefer {value}|let's say {value}|make it {value}|
    maybe {value}|probably {value}|it should be {value}|in the {value}|I'll go for {value}|it's {value}|
    the {value}|near the {value}|{value} sounds good|{value} works for me|yes, {value}|
    the {value} {thing} sounds nice""")
CHANGE = choices("""how about {wish}?|what about {wish}?|how about {wish} instead?|then {wish}|let's try {wish}|
    ok, {wish} then|actually, I want {wish}|actually make it {wish}|can you try {wish}?|change it to {wish}|
    is there {wish} instead?|in that case I'll take {wish}|sorry, I meant {wish}|no, {wish}|switch to {wish}|
    on second thought, {wish}|do you have {wish} then?|no, I said {wish}|wait, I'd rather have {wish}|
    that's fine. how about {wish}?|yes, try {wish}|I changed my mind, {wish}|ok, what about {wish}?|
    yes. {wish} would be good|are there any {wish} ones?|oh well. is there {wish}?""")
CORRECTION = choices("""not {old}, {value}|no, not {old}, {value}|{value}, not {old}|{value} instead of {old}|
    I said {value}, not {old}|I don't want {old}, I want {value}|change {old} to {value}|forget {old}, make it {value}|
    {value} rather than {old}|not {old} but {value}|instead of {old}, how about {value}?|no {old}, {value} please|
    if there is no {old}, then {value}|I want {value} {slot}, not {old}|switch from {old} to {value}|
    sorry, not {old} {slot}, I meant {value}|actually not {old}. {value} please|I'd prefer {value} over {old}""")
SECOND_CHOICE = choices(""". if not, {old}|, or failing that {old}|. if there is none, {old} will do|, otherwise {old}|
    . my second choice is {old}|. if you have nothing like that, I could take {old}|. if not, then how about {old}?|
    , and {old} only if that is not possible|. if that is unavailable, I would try {old} {slot}|, or else {old}|
    . otherwise {old} is fine|, otherwise I'll have {old}|. if not {old}|, with {old} as a fallback""")
REFUSAL = choices("""not {old}|anything but {old}|I don't want {old}|I don't like {old}|no {old} please|
    nothing {old}|definitely not {old}|I hate {old}|I can't have {old}|no {old}|
    my son is allergic to {old}|my partner can't stand {old}|avoid {old}|one that isn't {old}|any {slot} except {old}|
    I have an allergy to {old}|we dislike {old} {slot}|I don't want {old} after all|options which are not {old}|
    not too {old}|nothing too {old}|ones that aren't {old}|it mustn't be {old}|never {old}|
    my colleague doesn't like {old}|my sister loathes {old}|he hates {old} {slot}""")
MORE_REFUSAL = choices("""but not {old}|, no {old}|that isn't {old}|
    which aren't {old}|but no {old}|, just not {old}|
    as long as it's not {old}|without {old}|, and nothing {old}|except {old}|. I don't want {old}|that are not {old}""")
ANY = choices("""any|any|anything|anything is fine|any will do|I don't care|I don't mind|don't care|doesn't matter|
    it doesn't matter|it does not matter|no preference|I have no preference|whatever|whichever|either is fine|
    any is fine|I'm not fussy|you choose|surprise me|it's all the same to me|not important|anywhere|any time|
    any kind|no, I don't care|I do not care|not really, anything works|up to you|I'm open to anything|any {thing}|
    no, any {thing} is fine|I really don't mind which|no particular preference|any of them is okay""")
ANY_NAMED = choices("""any {slot}|any {slot} is fine|any {slot} will do|I don't care about the {slot}|
    the {slot} doesn't matter|{slot} does not matter|I don't mind the {slot}|no preference on {slot}|
    whatever {slot}|the {slot} is not important|I have no {slot} preference|any kind of {slot}|it can be any {slot}|
    I don't care what {slot}|it doesn't matter which {slot}|I do not care about {slot}|{slot} is not an issue|
    no specific {slot}|no particular {slot}|I have no {slot} in mind|any type of {slot} works|I'm flexible on {slot}""")
NO_PREFERENCE = choices("no|nope|not really|no I don't|none|no, none at all|not particularly|I do not")
MORE_ANY = choices("in any {slot}|with any {slot}|, any {slot}|regardless of {slot}|of any {slot}|no matter the {slot}")
CLEAR = choices("""clear the {slot}|remove the {slot}|remove the {slot} filter|reset the {slot}|unset the {slot}|
    delete the {slot} I gave you|take the {slot} off my request""")
REQUEST = choices("""what is the {slot}?|what's the {slot}?|what's their {slot}?|can I have the {slot}?|{slot}|
    could you give me the {slot}?|tell me the {slot}|I need the {slot}|{slot} please|may I have its {slot}?|
    do you know the {slot}?|please send me the {slot}|I'd like to know the {slot}|and the {slot}?|
    what {slot} is it?|which {slot} does it have?|can you tell me their {slot}?|what kind of {slot} is that?|
    yes, the {slot} please|I would like their {slot}|what is the {slot} of that {thing}?""")
MORE_REQUEST = choices("""and the {slot}|, and their {slot} please|. what is the {slot}?|. I also need the {slot}|
    and tell me the {slot}|. can I get the {slot}?|, and what's its {slot}?|and give me their {slot}""")
QUESTION = choices("""is it {value}?|is that {value}?|is it {value}|is that one {value}?|is this {thing} {value}?|
    are they {value}?|is it in the {value}?|does it have {value}?|would you say it is {value}?|so is it very {value}?|
    is that {thing} {value} or not?|do you know if it is {value}?|was that one {value}?|how {value} is it?|
    is it {value} or {other}?|what does {value} mean?|is the {thing} there {value} or {other}?|is {value} any good?|
    what's the difference between {value} and {other}?""")
REQUEST_WITH_GOAL = choices("""what is the {slot} of {wish}?|I need the {slot} for {wish}|
    where is {wish}, and what is its {slot}?|can you give me the {slot} of {wish}?|do you know the {slot} of {wish}?""")
YES = choices("""yes|yes|yes please|yeah|yep|right|correct|that's right|yes, that is correct|exactly|sure|
    yes I do|yes it is|yes I did|it was|that's it|
    yes, thanks|indeed|absolutely|ok yes""")
NO = choices("""no|no|nope|no thanks|that's wrong|no, that's not right|not that|no I don't|no it isn't|wrong|
    not at all|
    no, that is not what I said|nah|no thank you""")
SMALL_TALK = choices("""hello|hi there|thanks|thank you|thank you very much|ok|okay|great|sounds good|one moment|
    how are you?|let me think|hold on a second|hmm|sorry, what?|can you repeat that?|are you a robot?|I see|cool|
    nice weather today|that's interesting|is there anything else?|do you have any others?|what else is there?|
    can you help me?|I had a long day|my friend told me about you|you are very helpful|haha|good to know|
    I'm not sure yet|give me a minute|who am I talking to?|tell me a joke|I'll ask my partner|good evening|
    another {thing} please|that {thing} is fine|perfect, that will do|what can you do?|never been there before""")
GOODBYE = choices("""thank you, goodbye|thanks, bye|bye|that's all, thanks|no, that is all I need|goodbye|
    no thanks, have a nice day|great, thanks for your help|that will be all|nothing else, thank you|see you""")

NO_THANKS = choices("no|no thanks|nope|no need|not this time|no, I don't|no thank you|nah|not needed|I'll pass")
TASK = choices("I want to {wish}|I need to {wish}|can you help me {wish}?|I'd like to {wish}|please {wish}|{wish}")
SAME = choices("with the same {slot}|in the same {slot}|for the same {slot}|, same {slot}|on the same {slot} as before")
NUMBERS = choices("one|two|three|four|five|six|seven|eight|nine|ten|eleven|twelve|fifteen|twenty|twenty one|thirty")

# An invented boolean slot in a real dialogue: its name and description, and clauses that end a sentence.
FEATURE_NAMES = choices("{slot}|{slot}|has {slot}|is {slot}|add {slot}|{slot} included|with {slot}|{slot} needed")
FEATURE_DESCRIPTIONS = choices("""Whether {slot} is included|Whether it has {slot}|Whether or not to add {slot}|
    True if it is {slot}|Whether the user wants {slot}|Flag for {slot}|Whether to get {slot} with it""")
FEATURE_ON = choices("""with {slot}|with {slot}|, with {slot}|and {slot}|including {slot}|, {slot} included|
    . It is {slot}|. It has {slot}|, and add {slot}|that has {slot}|. {slot} is needed|, as a {slot} one|plus {slot}|
    and it should be {slot}|with the {slot} option|. There will be {slot}|, and make it {slot}""")
FEATURE_OFF = choices("""without {slot}|without {slot}|, without any {slot}|with no {slot}|, no {slot}|and no {slot}|
    . It is not {slot}|. It has no {slot}|, {slot} not included|. {slot} is not needed|but not {slot}|, not {slot}|
    and it won't be {slot}|. There is no {slot}|, and don't add {slot}|that doesn't have {slot}|excluding {slot}""")
FEATURE_QUESTION = choices("Does it have {slot}?|Is it {slot}?|Is {slot} included?|And is there {slot}?")

FEATURE, NO_FEATURE = choices("{slot}|{slot}|with {slot}"), choices("no {slot}|no {slot}|without {slot}")
PREPOSITIONS = choices("from|to|at|on|by|for|until|before|after|via")
ROUTE = choices("""from {start} to {end}|from {start} to {end}|{start} to {end}|{start} to {end}|to {end} from {start}|
    a {thing} from {start} to {end}|I need to get from {start} to {end}|out of {start}, heading to {end}""")
JOINTS = choices("|||,|,|,|and|.|, and|. also")
COUNT = choices(
    "{value} {unit}|{value} {unit}|for {value} {unit}|{unit} {value}|we need {value} {unit}|{unit}: {value}"
)
NAMED_CLAUSE = choices("""the {slot} is {value}|{slot} {value}|{slot} is {value}|my {slot} is {value}|{slot}: {value}|
    {value} for the {slot}|make the {slot} {value}|with a {slot} of {value}""")
SAY_BY_KIND = {
    "date": choices("on {value}|for {value}|{value}|it's for {value}|{value} if possible"),
    "time": choices("at {value}|at {value}|around {value}|for {value}|at about {value}"),
    "number": choices("${value}|£{value}|{value} dollars|about {value}|for ${value}|€{value}"),
    "email": choices("my email is {value}|send it to {value}|email {value}|{value}|you can write to {value}"),
    "phone": choices("my number is {value}|call me on {value}|phone {value}|{value}|you can reach me at {value}"),
    "person": choices("my name is {value}|this is {value}|under the name {value}|it's for {value}|I'm {value}"),
    "address": choices("to {value}|at {value}|the address is {value}|I live at {value}|we're at {value}"),
    "thing": choices("""a {value}|the {value}|my {value}|it's about the {value}|some {value}|for a {value}|our {value}|
    I have a {value}|the {value} I got|I want to {verb} a {value}|need to {verb} my {value}|can you {verb} some {value}|
    the {value} is {adjective}|my {value} keeps {verb}ing|{value} {adjective}|I'd like to {verb} the {value}|
    it's a {value}|this {value}|regarding my {value}|I need a {value}"""),
    "place": choices("in {value}|I'm in {value}|near {value}"),
    "code": choices("{slot} {value}|my {slot} is {value}|it's {value}|{value}|number {value}|the {slot} is {value}"),
}
SHORT_ANSWER = choices("""{value}|{value}|{value}|{value}|{value}|{value}|{value}|{value}.|{value} please|it's {value}|
    {value} thanks|sure, {value}|um {value} I think|that would be {value}|let's say {value}|yes it's {value}|
    {value} pls""")
SECOND_THOUGHTS = choices(
    "actually|actually,|sorry,|wait,|oh and|no,|ok then|hmm,|change of plan,|on second thought|scratch that,"
)
BARE_CORRECTION = choices("""actually {value}|no, {value}|actually make it {value}|sorry, I meant {value}|
    make that {value}|
    oops, {value}|can you change it to {value}?|wait no, {value}|{value} instead|my mistake, it's {value}""")
ADD = choices("add {value}|{value} too|and also {value}|can you put {value} in as well?|oh and {value}|plus {value}")
REMOVE = choices("""remove {old}|take off the {old}|no {old} after all|lose the {old}|actually skip {old}|drop {old}|
    scrap the {old}|get rid of the {old}|I don't need the {old} any more|leave out the {old}|without the {old}|
    cancel the {old}""")
SWAP = choices("""swap {old} for {value}|replace the {old} with {value}|{value} instead of the {old}|
    change the {old} to {value}|not {old}, {value}|trade the {old} for {value} please""")
ACCEPT = choices("""yes|ok|sure|that works|fine|sounds good|perfect|yes please|go on then|yeah that's fine|I'll take it|
    ok do that|great, thanks|why not|that'll do|works for me|alright|yep|I guess so|let's go with that""")
DECLINE = choices("""no|no thanks|that doesn't work|nah|I can't do that|not really|I'd rather not|no good, sorry|nope|
    hmm no|that won't do, what else is there?|no, anything else?""")
FIRST, LAST = (
    choices("the first one|first one please|the first|the former"),
    choices("the last one|the latter|last one"),
)
SECOND = choices("the second one|second one please|the second")
STALL = choices("""not sure yet|let me check|hang on|one second|I don't know|I need to ask my husband|give me a moment|
    let me ask the others|why do you ask?|I'd rather not say|do you really need that?|that's private|what do you mean?|
    no idea, sorry|I'll have to look it up|can I tell you later?|what are my options?|I haven't decided|good question|
    mind your own business|not sure yet, it depends|still deciding|I'll let you know|
    not sure, I'm waiting to hear|what do you recommend?|I can't remember|is that required?|
    let me talk to my boss|huh?""")
ASIDE = choices("""I've been waiting for {number} days|this is the {number}th time I ask|I tried {number} other sites|
    sorry, my {number} year old had the phone|back in {number} minutes|that was the first thing I did|
    I was here {number} years ago|I may be slow, I'm on the bus|one more thing|my neighbour Pat said you were good""")
SAME_DAY = choices("on the same day|that same day|, same date|for that day too|on that date as well")
NAMING_ANSWER = choices(
    "I want {value} {slot}|{value} {slot} please|do you have {value}?|not very {value}|by the {value}"
)
HEDGE = choices(
    "not too {quality}|not too {quality}|nothing too {quality}|not very {quality}|nothing {quality}|not that {quality}"
)
QUALITIES = choices("""big|far|dear|costly|spicy|fancy|heavy|loud|long|flashy|steep|posh|tiny|strong|busy|complicated|
    extravagant|basic|bright|sweet|formal|crazy""")
MORE_ASIDE = choices("""I rang you {when}|I only found out {when}|it was for {when}|we talked about this {when}|
    I saw your ad {when}|it came {when}|my boss told me {when}|sorry about {when}|been waiting since {when}""")
PAST = choices(
    "yesterday|last night|this morning|last Friday|last Monday|two days ago|last week|earlier today|in March"
)
INTERJECTIONS = choices("|||oh,|haha|lol|wow,|oops,|ugh|hah,|sorry,|btw|ah|huh,|yay|by the way,|eek,")
LITTLE_WORDS = choices("my|our|the|the|a|just|has|was|is|over|under|on the|at the|and|his|her|your|has just|into|again")
FILLERS = {
    "verb": choices(
        "fix|sell|swap|order|collect|report|replace|check|find|clean|borrow|insure|send|register|drop|value"
    ),
    "adjective": choices("broken|missing|old|ready|new|dirty|no good|too heavy|ruined|fine|late|here"),
    "quality": QUALITIES,
    "when": PAST,
}
