"""English phrases for the system in generated dialogues, in the form of templates.py."""

from .templates import choices

WELCOME = choices("Hello, how can I help?|Welcome! What are you looking for?|Hi. What can I do for you today?")
ASK = choices("""What {slot} would you like?|Which {slot}?|What {slot}?|Do you have a {slot} in mind?|
    What kind of {slot} do you want?|Any preference for the {slot}?|Do you have a preferred {slot}?|And the {slot}?|
    Which {slot} are you looking for?|Please tell me the {slot}.|What {slot} do you prefer?|What kind of {slot}?|
    Is there a particular {slot} you are interested in?|Can you narrow it down by {slot}?""")
ASK_WHETHER = choices("""Do you have a preference for the {slot}?|Do you have a particular {slot} in mind?|
    Any preferred {slot}?|Do you care about the {slot}?|Are you after a specific {slot}?""")
ASK_TWO = choices("""Which {slot} or {second} would you like?|Do you have a {slot} or {second} in mind?|
    What {slot} and {second} do you want?|Any preference on {slot}, or on {second}?|What {slot}? And which {second}?""")
FOUND = choices("""There are several {wish} options.|I found a few {wish} matches.|Okay, {wish}.|
    Got it: {wish}.|We have many that are {wish}.|That's {wish}.|I've put down {wish}.|{wish} it is!|So that's {wish}.|
    {wish}, noted.|I have you down for {wish}.|I've changed that to {wish}.|{wish} is available.""")
CONFIRM = choices("""Did you say {value}?|You want {value}, is that right?|So the {slot} is {value}?|
    Do you want {value} {slot}?|Just to confirm, {value} {slot}?|You are looking for a {value} {thing}, right?|
    Was that {value}?|Do you mean {value}?|Would you like {value}?|Is {value} correct?|Shall I look for {value}?|
    {value}, correct?|Let me check: you said {value}?|Did I hear {value} {slot}?|You'd like {value} {slot}, yes?|
    Am I right that you want {value}?|Is the {slot} {value}?|Is {value} the {slot}?|
    Can you confirm {value}?|So, {value} {slot}. Is that correct?""")
FAIL = choices("""Sorry, there is no {wish} {thing}.|I could not find anything {wish}.|Nothing matches that.|
    We have nothing {wish}. Would you like something else?|I'm sorry, {wish} is not available. Try another {slot}?|
    Sorry, I have no matches.|There is no {wish} {thing}. Shall I look for something different?""")
OFFER = choices("""I found a {wish} {thing}.|Here is one that is {wish}.|This {thing} is {wish}.|
    There is a {thing} with {wish}. Would you like to know more?|I have a match for you.|You asked for {wish}.|
    The best match is {wish}. Anything else?|Okay, I am searching for {wish}.|So far I have {wish}.|
    You want {wish}.|Noted: {wish}.""")
DESCRIBE = choices("""{name} is a {wish} {thing}.|{name} is {wish}.|I found {name}, which has {wish}.|
    There is {name}. It is {wish}.|{name} offers {wish}, and is very popular.|The only one is {name}: {wish}.|
    One of them is {wish}.|There are several, most of them {wish}.|{name} is described as {wish}.""")
OFFER_DETAIL = choices("""Would you like the {slot}?|Do you want their {slot}?|Shall I send you the {slot}?|
    Do you need its {slot}?|Would you like me to look up the {slot}?""")
OFFER_MORE = choices("""Would you like more information?|Do you want to hear more about it?|Can I tell you more?|
    Would you like any details?|Do you need further information?""")
TELL = choices("""Here is the {slot}.|I have sent you the {slot}. Anything else?|The {slot} is on its way.|
    Sure, the {slot} is in your inbox. Can I help with anything else?|Is there anything else I can do?""")
ASK_FEATURE = choices("""Would you like {slot}?|Do you want {slot}?|Do you need {slot}?|Shall I add {slot}?|
    Should it include {slot}?|With {slot}?|Would you like {slot} with that?|Is {slot} required?""")
ANYTHING_ELSE = choices("Anything else?|Done. Can I help with anything else?|All set. What else can I do?|")

ASK_FOR = choices("What is the {about}?|Could I have the {about}?|I still need the {about}.|And the {about}, please?")
ASK_EMBEDDED = choices("Could you tell me {about}?|May I ask {about}?|Let me know {about}.|Do you know {about}?")
ASK_WHERE = choices(
    "Where {preposition}?|And {preposition} where?|Which one is that {preposition}?|Where is it going {preposition}?"
)
ASK_COUNT = choices(
    "How many {unit}?|For how many {unit}?|How many {unit} do you need?|And how many {unit} will that be?"
)
ASK_BY_KIND = {
    "date": choices(
        "Which day?|What date works for you?|When would you like it?|What day did you have in mind?|For when?"
    ),
    "time": choices(
        "What time?|At what time?|Which time suits you best?|What time should I put down?|Around what time?"
    ),
    "number": choices("How much?|What amount?|How much should it be?|What figure did you have in mind?"),
    "email": choices("What's your email?|Which e-mail address should I use?|Where can I send the details?"),
    "phone": choices("What's your phone number?|Which number can we reach you on?|And a contact number, please?"),
    "person": choices(
        "What is your name?|May I have your name?|Who is it for?|Which name should I use?|Who am I talking to?"
    ),
    "address": choices("What's the address?|Where should it go?|Which address should I use?|Where are you based?"),
    "place": choices("Where?|Which city?|Whereabouts?|In which town?"),
}
OPTIONS = choices("""Would you like {options}?|Do you prefer {options}?|{options}?|{options} {slot}?|
    I have {options}. Which would suit you?|You can choose {options}.|Which {slot}: {options}?|
    We can do {options}. Any preference?|Is that {options}?|The options are {options}. What shall it be?""")
PROPOSE = choices("""How about {wish}?|I could do {wish}. Is that all right?|
    I'd suggest {wish}. Shall I go with that?|
    Would {wish} be okay?|There's an opening {wish}, if you want it.|Most people choose {wish}. Sound good?|
    Shall I put {wish}?|The closest I have is {wish}. Will that do?|Can I tempt you with {wish}?""")
UNAVAILABLE = choices("""Sorry, {wish} is taken.|Unfortunately we can't do {wish}.|I'm afraid {wish} isn't available.|
    We have nothing left {wish}.""")
SUMMARY = choices("""So that's {wish}. Shall I go ahead?|To confirm: {wish}. Is that all correct?|
    Here's what I have: {wish}. Ready to submit?|You're all set: {wish}.|Let me read that back: {wish}. Okay?""")
ACKNOWLEDGE = choices("""Sure.|I can help with that.|Great!|Thanks!|Got it.|No problem.|Of course!|Perfect, thank you.|
    Understood.|Lovely.|Good choice!|Sorry to hear that.|Okay, noted.|Absolutely!|Thank you, that helps.|
    Nearly done.""")
REMARK = choices("""That comes to ${number}.|It's £{number} in total.|It usually takes about {number} minutes.|
    We have {number} left.|You'll hear from us within {number} days.|We're open from 9 am to 6 pm.|
    There's no charge for that.|You can change it at any time.|It is one of our {number} most popular ones.|
    That depends, but most people find it easy.|We're closed on Sundays.|Yes, that's possible.""")
PATIENCE = choices(
    "No rush.|Sure, I'll wait.|Whenever you're ready.|It's only for our records.|Of course, just let me know."
)
