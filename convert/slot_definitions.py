"""The slots that are kept from SNIPS, NLU++ and MultiDoGO. Labels that are left out are not goals, or are noisy."""

from typing import NamedTuple


class Kept(NamedTuple):
    """A turn is dropped unless the labelled words fit `shape`, and `cue`, which tells what they are, is in the turn."""

    name: str
    description: str
    type: str = "text"
    shape: str = r".+"
    cue: str = ""


_CITY = Kept("city", "The city or town")
_STATE = Kept("state", "The state or territory")
_COUNTRY = Kept("country", "The country")
_ARTIST = Kept("artist", "The singer or band")

SNIPS = {
    "AddToPlaylist": {
        "playlist": Kept("playlist", "Name of the playlist to add to"),
        "artist": _ARTIST,
        "entity_name": Kept("title", "Title of the song or album to add"),
    },
    "BookRestaurant": {
        "restaurant_name": Kept("restaurant name", "Name of the restaurant"),
        "restaurant_type": Kept("kind of place", "The kind of place to eat at, such as a pub"),
        "served_dish": Kept("dish", "A dish that the place should serve"),
        "cuisine": Kept("cuisine", "The style of cooking"),
        "facility": Kept("facility", "A facility that the place should have"),
        **{"city": _CITY, "state": _STATE, "country": _COUNTRY},
    },
    "GetWeather": {
        "geographic_poi": Kept("park", "The park, forest or reserve that the forecast is for"),
        "condition_description": Kept("condition", "The kind of weather asked about"),
        **{"city": _CITY, "state": _STATE, "country": _COUNTRY},
    },
    "PlayMusic": {
        "artist": _ARTIST,
        "track": Kept("song", "Title of the song to play"),
        "album": Kept("album", "Title of the album to play"),
        "playlist": Kept("playlist", "Name of the playlist to play"),
        "genre": Kept("genre", "The style of music"),
        "service": Kept("service", "The streaming service to play it on"),
    },
    "RateBook": {"object_name": Kept("book title", "Title of the book to rate")},
    "SearchCreativeWork": {
        "object_name": Kept("title", "Title of the work to find"),
        "object_type": Kept("kind of work", "What sort of work it is, such as a game or a painting"),
    },
    "SearchScreeningEvent": {
        "movie_name": Kept("film", "Title of the film"),
        "location_name": Kept("cinema", "Name of the cinema or its chain"),
    },
}

# NLU++ also counts "my wife and I" as 2, and reads "April" as its first day. Such words do not state the value.
_COUNT = r".*(\d|\b(one|two|three|four|five|six|seven|eight|nine|ten|eleven|twelve)\b).*"
_DAY = r".*(\d|day|tomorrow|tonight|first|second|third|th\b).*"
_CLOCK = r"(?!.*\b(now|ago)\b).+"
_NLUPP_GENERAL = {
    "date": Kept("date", "The day on which something happens", "date", _DAY),
    "date_from": Kept("start date", "The first day of a stay or period", "date", _DAY),
    "date_to": Kept("end date", "The last day of a stay or period", "date", _DAY),
    "time": Kept("time", "The time at which something happens", "time", _CLOCK),
    "time_from": Kept("start time", "The time at which a period starts", "time", _CLOCK),
    "time_to": Kept("end time", "The time at which a period ends", "time", _CLOCK),
    "person_name": Kept("name", "The name of a person"),
}
NLUPP = {
    "banking": {
        **_NLUPP_GENERAL,
        "amount_of_money": Kept("amount", "The amount of money", "number", _COUNT),
        "company_name": Kept("company", "The shop or company that is paid"),
        "shopping_category": Kept("spending category", "What the money is spent on"),
    },
    "hotels": {
        **_NLUPP_GENERAL,
        "adults": Kept("adults", "Number of adults", "integer", _COUNT),
        "kids": Kept("children", "Number of children", "integer", _COUNT),
        "people": Kept("people", "Number of people in all", "integer", _COUNT),
        "rooms": Kept("rooms", "Number of rooms", "integer", _COUNT),
    },
}

# MultiDoGO has no system text, so a number is known only by a word beside it.
_WORDS = r"(?!.*\b(name|is|my|and|city|company)\b)[a-z]{2,}( [a-z]+){0,3}"
_DIGITS = r"\d[\d ]{2,}\d"
_CODE = r"(?=.*\d)[a-z\d]{1,12}( [a-z\d]{1,12}){1,5}"
_NAME = Kept("name", "The customer's name", shape=_WORDS, cue=r"\b(name|i am|im|this is)\b")
_EMAIL = Kept("email", "The customer's e-mail address", "email")
_PHONE = Kept("phone number", "The number to call", shape=r"\d[\d ]{7,}\d", cue=r"\b(phone|contact|mobile|ph|cell)\b")
_SSN = Kept("social security number", "The SSN, or its last digits", shape=_DIGITS, cue=r"\b(ssn|social)\b")
_ACCOUNT = Kept("account number", "Number of the customer's account", shape=_DIGITS, cue=r"\b(account|acct?|ac)\b")
_ADDRESS = Kept("address", "The street address", shape=r"(no )?\d+( \w+){2,}")
MULTIDOGO = {
    "airline": {
        "departure_city": Kept("from", "The city that the flight leaves from", shape=_WORDS, cue=r"\b(from|to)\b"),
        "arrival_city": Kept("to", "The city that the flight goes to", shape=_WORDS, cue=r"\b(to|destination)\b"),
        "booking_confirmation_number": Kept(
            "confirmation number", "The booking's reference", shape=_CODE, cue=r"\b(conf\w+|booking)\b"
        ),
        **{"name": _NAME, "email_address": _EMAIL, "phone_number": _PHONE},
    },
    "fastfood": {"name": _NAME, "address": _ADDRESS, "phonenumber": _PHONE},
    "finance": {
        "card_number": Kept("card number", "The card's number, or its last digits", shape=_DIGITS, cue=r"\bcard\b"),
        **{"name": _NAME, "ssn": _SSN, "account_number": _ACCOUNT, "address": _ADDRESS},
    },
    "insurance": {
        "policyid": Kept("policy number", "The reference of the insurance policy", shape=_CODE, cue=r"\bpolicy\b"),
        "claimid": Kept("claim number", "The reference of the claim", shape=_CODE, cue=r"\bclaim\b"),
        **{"name": _NAME, "ssn": _SSN, "email_address": _EMAIL, "phone_number": _PHONE},
    },
    "media": {
        "current_zipcode": Kept("zip code", "The postal code", shape=r"\d{5,6}", cue=r"\b(zip\w*|code)\b"),
        **{"username": _NAME, "account_id": _ACCOUNT, "ssn": _SSN},
    },
    "software": {
        "company_name": Kept("company", "The company that the customer works for", shape=_WORDS, cue=r"\bcompany\b"),
        "software_name": Kept("software", "The program that the request is about", shape=_WORDS),
        **{"name": _NAME, "account_number": _ACCOUNT},
    },
}
