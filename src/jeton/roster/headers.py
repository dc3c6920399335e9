"""The column headers that Jeton recognises in class lists, in the languages of common LMSs.

Each tuple lists the spellings of one column, the preferred first. Headers are compared without
case, accents, spaces or punctuation.
"""

# Jeton 0.1 took the id from the first of these columns that was filled in. Cohorts that began then
# keep their ids, so this list must never change.
FORMER_ID = (
    *("id", "student id", "id number", "student number", "student no", "id étudiant"),
    *("numéro étudiant", "numéro d'étudiant", "n° étudiant", "n° d'étudiant", "no étudiant"),
    *("num étudiant", "code étudiant", "identifiant étudiant", "numéro d'identification"),
    *("matricule", "identifiant", "identifier", "user id", "username", "login"),
    *("nom d'utilisateur", "SIS user id", "SIS login id", "numéro"),
)
_NUMBERS = (
    *("org defined id", "SID", "matriculation number", "registration number", "code permanent"),
    *("Matrikelnummer", "Matrikel-Nr", "Matr-Nr", "Mtknr", "ID-Nummer", "studentnummer"),
    *("número de ID", "número de identificación", "matrícula", "número de matrícula"),
    *("número de identificação", "codice identificativo", "matricola", "numer ID", "nr albumu"),
    *("numer albumu", "индивидуальный номер", "IDナンバー", "学籍番号", "学号", "학번"),
)
_LOGINS = (
    *("login id", "net id", "Anmeldename", "Benutzername", "gebruikersnaam", "nombre de usuario"),
    *("nome utente", "nome de usuário", "nome de utilizador", "identificação de usuário"),
    *("nazwa użytkownika", "логин", "ユーザ名", "用户名", "användarnamn", "kullanıcı adı"),
)
_FIRST_LOGIN = FORMER_ID.index("identifiant")
STUDENT_NUMBER = (*FORMER_ID[:_FIRST_LOGIN], *_NUMBERS)
# In order of preference: student numbers, then logins.
ID = (*STUDENT_NUMBER, *FORMER_ID[_FIRST_LOGIN:], *_LOGINS)
FIRST_NAME = (
    *("first name", "given name", "given names", "forename", "first", "prénom", "prénoms"),
    *("Vorname", "Vornamen", "voornaam", "primeiro nome", "nome próprio", "nombres", "imię"),
    *("имя", "名", "förnamn", "fornavn", "etunimi", "adı"),
)
LAST_NAME = (
    *("last name", "surname", "family name", "last", "nom de famille", "nom d'usage"),
    *("Nachname", "Familienname", "achternaam", "apellidos", "apellido", "cognome", "cognoms"),
    *("sobrenome", "apelido", "último nome", "nazwisko", "фамилия", "姓", "efternamn"),
    *("etternavn", "sukunimi", "soyadı"),
)
# The whole name, or whichever part has no column of its own.
NAME = (
    *("name", "nom", "full name", "nom complet", "student", "student name", "étudiant"),
    *("nom prénom", "prénom nom", "nom et prénom", "vollständiger Name", "naam", "volledige naam"),
    *("nombre", "nombre completo", "nome", "nome completo", "氏名", "姓名"),
)
EMAIL = (
    *("email", "email address", "mail", "courriel", "mél", "adresse de courriel"),
    *("adresse courriel", "adresse email", "adresse mail", "adresse électronique"),
    *("E-Mail-Adresse", "e-mailadres", "adres e-mail", "dirección de correo", "correo"),
    *("correo electrónico", "dirección email", "indirizzo email", "endereço de email"),
    *(
        "adreça electrònica",
        "адрес электронной почты",
        "メールアドレス",
        "电子邮件地址",
        "电子邮件",
    ),
    *("e-postadress", "e-postadresse", "sähköpostiosoite", "e-posta adresi"),
)
CANVAS_ID = ("canvas id", "canvas user id")
# Canvas's name for the ids that come from the university's student information system.
SIS_ID = ("SIS user id", "SIS login id")
GROUP_WORDS = (
    *("group", "team", "pair", "groupe", "binôme", "trinôme", "équipe", "Gruppe", "Gruppen"),
    *("grupo", "equipo", "gruppo", "gruppi", "groep"),
)
GROUP = (
    *GROUP_WORDS,
    *("groups", "teams", "groupes", "grupos", "group name", "group id", "team name"),
    *("nom du groupe", "group number", "n° de groupe", "n° de binôme"),
)
ROLE = ("role", "roles")
# Any of these identifies a row as the header row of a roster.
KNOWN = ID + FIRST_NAME + LAST_NAME + NAME + EMAIL + CANVAS_ID
