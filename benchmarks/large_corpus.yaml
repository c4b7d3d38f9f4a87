# Each fact: its field, what the person says, gold's wording, and three other wordings.
# The first slot names the fact; the others are its details.
facts:
  - [food.dishes, "I make {dish} most {day}s these days.", "Cooks {dish} on {day}s", "Makes {dish} every {day}", "Usually prepares {dish} on a {day}", "Has a {day} habit of cooking {dish}"]
  - [food.dislikes, "Honestly I can't stand {food}, not since that trip to {city}.", "Has disliked {food} since a trip to {city}", "Cannot stand {food} after visiting {city}", "Went off {food} on a trip to {city}", "Hates {food} ever since travelling to {city}"]
  - [food.favourites, "The best {dish} I ever had was in {city}.", "Had their favourite {dish} in {city}", "Thinks that the best {dish} is in {city}", "Ate the finest {dish} of their life in {city}", "Loved the {dish} in {city} most of all"]
  - [food.shopping, "I always get my {food} from the {place}.", "Buys {food} at the {place}", "Gets {food} from the {place}", "Shops for {food} at the {place}", "Goes to the {place} to buy {food}"]
  - [travel.past, "I went to {city} back in {year}.", "Visited {city} in {year}", "Travelled to {city} in {year}", "Took a trip to {city} in {year}", "Was in {city} for a visit in {year}"]
  - [travel.plans, "I'm planning to see {city} next {month}.", "Plans to visit {city} in {month}", "Intends to travel to {city} in {month}", "Has a trip to {city} planned for {month}", "Is going to go to {city} next {month}"]
  - [hobbies.current, "I've been doing {hobby} for {count} years now.", "Has done {hobby} for {count} years", "Took up {hobby} {count} years ago", "Has {count} years of experience in {hobby}", "Has been into {hobby} for {count} years"]
  - [hobbies.wishes, "One day I'd love to try {hobby} with {name}.", "Wants to try {hobby} with {name}", "Would like to have a go at {hobby} with {name}", "Hopes to do {hobby} together with {name}", "Is keen to try {hobby} alongside {name}"]
  - [hobbies.classes, "My {hobby} class is on {day} evenings.", "Takes a {hobby} class on {day} evenings", "Attends {hobby} lessons on {day} evenings", "Studies {hobby} every {day} evening", "Goes to a {day} evening course in {hobby}"]
  - [people.friends, "I met my friend {name} at the {place}.", "Met their friend {name} at the {place}", "Got to know {name}, a friend, at the {place}", "Is friends with {name}, whom they met at the {place}", "Made friends with {name} at the {place}"]
  - [people.colleagues, "At work I share the {project} with {name}.", "Works on the {project} with {name}", "Shares the {project} with a colleague, {name}", "Collaborates with {name} on the {project}", "Handles the {project} together with {name}"]
  - [people.contact, "I ring {name} every {day} without fail.", "Phones {name} on {day}s", "Calls {name} every {day}", "Talks to {name} by phone each {day}", "Has a weekly {day} call with {name}"]
  - [people.quarrels, "{name} and I fell out over the {thing}.", "Argued with {name} about the {thing}", "Fell out with {name} over the {thing}", "Had a quarrel with {name} because of the {thing}", "Had a row about the {thing} with {name}"]
  - [people.gifts, "I gave {name} a {thing} for their birthday.", "Gave {name} a {thing} as a birthday present", "Bought a {thing} for the birthday of {name}", "Presented {name} with a {thing} on their birthday", "Chose a {thing} as a birthday gift for {name}"]
  - [home.belongings, "My {thing} is {colour}, I picked it myself.", "Owns a {colour} {thing}", "Has a {thing} that is {colour}", "Possesses a {colour} {thing}", "Keeps a {thing} in {colour}"]
  - [home.repairs, "I finally fixed the {thing} in the {room}.", "Repaired the {thing} in the {room}", "Fixed the {room} {thing}", "Mended the {thing} that is in the {room}", "Got the {thing} in the {room} working again"]
  - [home.plants, "I'm growing {plant} in the {room}.", "Grows {plant} in the {room}", "Keeps {plant} growing in the {room}", "Cultivates {plant} in their {room}", "Raises {plant} indoors, in the {room}"]
  - [money.savings, "I'm putting {amount} a month aside for a {thing}.", "Saves {amount} a month for a {thing}", "Puts {amount} aside monthly to buy a {thing}", "Is saving up for a {thing} at {amount} a month", "Sets aside {amount} each month towards a {thing}"]
  - [money.purchases, "I paid {amount} for the {thing}, can you believe it.", "Paid {amount} for a {thing}", "Bought a {thing} for {amount}", "Spent {amount} on a {thing}", "Purchased a {thing} that cost {amount}"]
  - [work.deadlines, "I have to finish the {project} by {month}.", "Must finish the {project} by {month}", "Has a {month} deadline for the {project}", "Needs to complete the {project} by {month}", "Is due to deliver the {project} in {month}"]
  - [work.worries, "The {project} makes me anxious because of {name}.", "Feels anxious about the {project} because of {name}", "Worries about the {project} on account of {name}", "Is nervous about the {project} due to {name}", "Finds the {project} stressful because of {name}"]
  - [learning.subjects, "I studied {subject} in {city}, ages ago.", "Studied {subject} in {city}", "Learnt {subject} while in {city}", "Took courses in {subject} in {city}", "Was a student of {subject} in {city}"]
  - [learning.reading, "I'm reading a book on {subject} that {name} lent me.", "Is reading a book about {subject} from {name}", "Borrowed a {subject} book from {name} and is reading it", "Reads a book on {subject} that {name} lent them", "Is partway through a {subject} book lent by {name}"]
  - [media.podcasts, "I listen to a {subject} podcast while I'm {chore}.", "Listens to a podcast on {subject} while {chore}", "Plays a {subject} podcast when {chore}", "Follows a podcast about {subject} whilst {chore}", "Has a {subject} podcast on while {chore}"]
  - [media.music, "I always put {music} on when I'm {chore}.", "Listens to {music} while {chore}", "Plays {music} when {chore}", "Likes to have {music} on while {chore}", "Puts on {music} whenever they are {chore}"]
  - [media.concerts, "I saw a {music} concert in {year} and loved it.", "Went to a {music} concert in {year}", "Attended a {music} gig in {year}", "Saw live {music} in {year}", "Heard {music} in concert in {year}"]
  - [health.exercise, "I do {sport} for {minutes} minutes before breakfast.", "Does {minutes} minutes of {sport} before breakfast", "Spends {minutes} minutes on {sport} before breakfast", "Exercises with {sport} for {minutes} minutes ahead of breakfast", "Practises {sport} for {minutes} minutes prior to breakfast"]
  - [health.injuries, "I hurt my {joint} doing {sport}.", "Injured their {joint} during {sport}", "Hurt their {joint} while doing {sport}", "Has a {joint} injury from {sport}", "Damaged their {joint} through {sport}"]
  - [feelings.comforts, "Going to the {place} calms me down after {chore}.", "Finds the {place} calming after {chore}", "Relaxes at the {place} after {chore}", "Unwinds at the {place} once done {chore}", "Feels calmer at the {place} after {chore}"]
  - [feelings.fears, "I've been scared of {animal} since I was {age}.", "Has feared {animal} since the age of {age}", "Has been afraid of {animal} since age {age}", "Is scared of {animal}, and has been since they were {age}", "Developed a fear of {animal} at {age}"]
slots:
  age: 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16, 17
  amount: $20, $35, $45, $60, $75, $90, $120, $150, $180, $220, $260, $300, $340, $400, $450, $520
  animal: spiders, wasps, horses, geese, snakes, moths, rats, jellyfish, bats, cows, eels, pigeons, crabs, frogs, sharks, slugs, swans, goats, beetles, owls
  chore: ironing, commuting, washing up, vacuuming, gardening, driving, cooking, folding laundry, walking home, tidying, mopping, shopping, dusting, packing
  city: Lisbon, Oslo, Kyoto, Lima, Cairo, Dublin, Prague, Hanoi, Quito, Turin, Tallinn, Nairobi, Seville, Denver, Perth, Ghent, Krakow, Mumbai, Austin, Riga, Naples, Busan, Bergen, Accra, Toronto, Vienna, Havana, Zagreb, Osaka, Bilbao, Tunis, Leipzig, Glasgow, Manila, Bogota, Geneva
  colour: red, navy, green, yellow, black, white, orange, grey, purple, brown, silver, pink
  count: two, three, four, five, six, seven, eight, nine, ten, twelve, fifteen
  day: Monday, Tuesday, Wednesday, Thursday, Friday, Saturday, Sunday
  dish: risotto, ramen, lentil soup, paella, lasagne, falafel, curry, dumplings, goulash, pancakes, tacos, moussaka, gnocchi, chowder, biryani, omelettes, pizza, couscous, pierogi, ratatouille, chilli, sushi, quiche, stew, pho, tagine
  food: olives, mushrooms, liquorice, anchovies, celery, beetroot, oysters, tofu, marzipan, blue cheese, coriander, honey, sardines, figs, cabbage, mustard, walnuts, rye bread, yoghurt, plums, garlic, lamb, dates, leeks
  hobby: pottery, birdwatching, chess, knitting, calligraphy, woodwork, origami, photography, baking, beekeeping, salsa, sketching, quilting, archery, juggling, sailing, embroidery, astronomy, karaoke, fencing, weaving, improv, fishing, bookbinding, surfing, mosaics
  joint: knee, ankle, wrist, shoulder, elbow, hip, neck, back, thumb, heel, calf, ribs, toe, shin, jaw, forearm, thigh, collarbone
  minutes: 10, 15, 20, 25, 30, 35, 40, 45, 50
  month: January, February, March, April, June, July, August, September, October, November, December
  music: jazz, reggae, opera, techno, folk, blues, soul, punk, ambient music, bluegrass, flamenco, gospel, hip hop, disco, metal, baroque music, samba, funk, ska, country music
  name: Imani, Bram, Chiara, Dmitri, Esme, Farid, Greta, Hugo, Ines, Jonas, Keiko, Lars, Maya, Nico, Oona, Pavel, Rosa, Sami, Tessa, Umar, Vera, Wim, Yara, Zoltan, Anouk, Bilal, Cora, Diego, Elif, Femi, Gwen, Hana, Ivo, Jude, Kofi, Lena
  place: library, market, harbour, gym, bakery, park, museum, allotment, cinema, pool, corner shop, community centre, station, botanic garden, bookshop, cafe, beach, church hall, arcade, farm shop
  plant: basil, orchids, ferns, chillies, mint, cacti, tomatoes, lavender, rosemary, succulents, ivy, geraniums, lemons, chives, bamboo, aloe, violets, strawberries, thyme, begonias
  project: annual budget, website redesign, safety audit, hiring plan, supplier review, training manual, sales forecast, office move, grant application, customer survey, stock count, data migration, product launch, press release, tax return, board report, rota, newsletter, trade fair, pricing model
  room: kitchen, hallway, bedroom, bathroom, garage, attic, study, living room, porch, basement
  sport: yoga, rowing, cycling, swimming, boxing, pilates, running, tennis, climbing, skipping, squash, weightlifting, badminton, karate, skating, hiking, netball, stretching, judo, volleyball
  subject: geology, economics, Italian, philosophy, botany, architecture, statistics, linguistics, Roman history, psychology, chemistry, film, law, oceanography, nutrition, mythology, robotics, poetry, genetics, music theory, cartography, sociology
  thing: bicycle, lamp, piano, kettle, camera, sofa, telescope, clock, sewing machine, radio, tent, guitar, desk, blender, printer, mirror, heater, record player, backpack, rug, drill, fan, toaster, wardrobe, kayak, projector
  year: 2004, 2006, 2008, 2009, 2011, 2012, 2013, 2014, 2015, 2016, 2017, 2018, 2019, 2021, 2022, 2023
# Talk that holds no lasting fact.
chatter:
  - "The {place} was packed today, there must have been {minutes} people in the queue."
  - "Do you know anything about {subject}? Someone mentioned it near the {place}."
  - "It rained all through {day} and the {room} felt so gloomy."
  - "There was a thing on the news about {animal} in {city}."
  - "Is {dish} hard to get right, do you think? With {food}, say?"
  - "A stranger walked past carrying a {colour} {thing}, which was odd."
  - "What would you pick for a slow afternoon, {hobby} or {sport}?"
  - "Next door were playing {music} until late on {day}."
replies:
  - "That makes sense. Has it come up since {day}?"
  - "Thanks for telling me. It reminds me a little of {hobby}, where patience matters."
  - "I can picture it. Would a walk to the {place} help to clear your head?"
  - "People in {city} might say the same, oddly enough."
  - "That sounds like a lot for one week. Maybe some {music} and an early night?"
  - "Good to know. Take {minutes} minutes for yourself if you can."
  - "There is a whole branch of {subject} about that sort of thing."
  - "I hope that {month} is kinder. Anything nice planned, like {dish}?"
