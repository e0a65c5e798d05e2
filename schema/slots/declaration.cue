package slots

// The file that declares the order. Other keys are allowed, and ignored.
#Declaration: {
	slots!: [#Entry, ...#Entry]
	...
}

#Entry: {
	// An id such as 8, 08 or 15a. It is read as text; letter case and leading zeros do not count.
	slot!: string & !="" | number

	// The metadata.name of a HelmRelease.
	name!: string & !=""

	// The names in the release's spec.dependsOn, in any order.
	depends_on?: [...string & !=""]

	// Free text. "present" says that the release is on disk already.
	wave?: string | number | bool
	...
}
