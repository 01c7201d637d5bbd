/*
 * login.h
 *		A client's role and password.
 */
#ifndef GATEWAY_LOGIN_H
#define GATEWAY_LOGIN_H

#define LOGIN_REFUSED "the database refused this login"

/* Both are NULL without --auth, and otherwise not empty. */
typedef struct Login
{
	char *user;
	char *password;
} Login;

/* Takes the same time wherever a guessed password goes wrong. */
static inline bool
login_equals(const Login *known, const Login *guess)
{
	size_t length;
	unsigned difference = 0;
	size_t i;

	if (known->user == NULL || guess->user == NULL)
		return known->user == guess->user;
	if (strcmp(known->user, guess->user) != 0)
		return false;

	length = strlen(known->password);
	for (i = 0; guess->password[i] != '\0'; i++)
		difference |=
			(unsigned char) (guess->password[i] ^ known->password[i % length]);
	return (difference | (i ^ length)) == 0;
}

static inline void
login_free(Login *login)
{
	if (login->password != NULL)
		explicit_bzero(login->password, strlen(login->password));
	free(login->password);
	free(login->user);
	*login = (Login){0};
}

#endif
