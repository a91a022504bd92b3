code: tr
name: Turkish
aliases: [Türkçe, Turkce, tur, tur_Latn, tr_TR]
code_page: cp1254

prompt:
  hint: "İpucu:"
  question: "Soru:"
  options: "Seçenekler:"
  answer: "Cevap:"
  select: Lütfen yukarıdaki seçeneklerden doğru cevabı seçin.
  yes_no: Lütfen evet veya hayır diye cevap verin.
  instruction_openers: [lütfen, cevap, cevaplayın, cevapla, yanıt, yanıtlayın, yanıtla]
  yes: [evet]
  no: [hayır, hayir]
  short:
    hint: "Bağlam:"
    select: Doğrudan verilen seçeneklerden birinin harfiyle cevap verin.
    yes_no: Soruyu tek bir kelime veya ifadeyle cevaplayın.

sample:
  shapes: {circle: bir daire, square: bir kare, triangle: bir üçgen, star: bir yıldız, cross: bir artı işareti, arrow: bir ok}
  colours: {red: kırmızı, blue: mavi, green: yeşil, yellow: sarı}
  which_shape: Resimde hangi şekil var?
  which_colour: Şekil ne renk?
  how_many: Resimde kaç daire var?
  chart_hint: Grafik üç ölçümün sonuçlarını gösteriyor.
  tallest: En uzun çubuk ne renk?
  shortest: En kısa çubuk ne renk?
  arrow_to: Okun ucunda ne var?
  arrow_from: Okun başlangıcında ne var?
  exists: Resimde {} var mı?
  count: Resimde tam olarak {} daire var mı?
  left: Daire karenin solunda mı?
  right: Daire karenin sağında mı?
  colour: Şekil {} renkte mi?
  title: Bu afişte “{}” başlığı mı var?
  name: Bu yüzün altında “{}” adı mı yazıyor?
  day: Resim bir gündüz manzarası mı gösteriyor?
  night: Resim bir gece manzarası mı gösteriyor?
  pyramid: Resimdeki yapı bir piramit mi?
  bridge: Resimdeki yapı bir köprü mü?
  rectangles: Bu tablo dikdörtgenlerden mi oluşuyor?
  circles: Bu tablo dairelerden mi oluşuyor?
  word: Resimde “{}” kelimesi mi yazıyor?
  stop: Bir araba bu trafik ışığında durmalı mı?
  go: Bir araba bu trafik ışığında geçebilir mi?
  result: Resimdeki işlemin sonucu {} eder mi?
  water: Resimdeki Latince kelime “su” anlamına mı geliyor?
  fire: Resimdeki Latince kelime “ateş” anlamına mı geliyor?
  output: Resimdeki Python kodu {} yazdırır mı?

reader:
  yes: [evet, evettir, evettür]
  no: [hayır, hayir, hayırdır]
  yes_alone: [elbette, tabii, tabii ki, kesinlikle, aynen, öyle]
  no_alone: [yok, yoktur, hiç, hiçbiri, değil, asla]
  not: [yok, yoktur, yoktu, hiçbir, asla, olmaz, olamaz, "*mıyor", "*miyor", "*muyor", "*müyor", "*mıyorum",
    "*miyorum", "*muyorum", "*müyorum", "*mamaktadır", "*memektedir", "*mamış", "*memiş", "*madı", "*medi",
    "*madım", "*medim", görünmez, bulunmaz, içermez, uymaz]
  answer: [cevap, cevabı, cevabım, cevaptır, yanıt, yanıtı, yanıtım, yanıttır, seçimim]
  option: [seçene*, şık, şıkkı*, şıktır, opsiyon*, ifade]
  is: [dır, dir, dur, dür, tır, tir, olur, olacaktır, olmalı, olmalıdır, şudur, budur, eder]
  right: [doğru, doğrudur, en uygun, uygundur, en iyi, en olası, daha olası, daha olasıdır, en muhtemel,
    daha muhtemel, daha muhtemeldir, en mantıklı, en yakın]
  wrong: [yanlış*, hatalı*, elenir, geçersiz*, daha az, en az]
  choose: [seçiyorum, seçerim, seçerdim, seçtim, seçilmelidir, kalıyor, kalır, bence, sanırım, derim,
    düşünüyorum]
  unlike: [ilk bakışta]
  therefore: [bu nedenle, bu yüzden, bu sebeple, dolayısıyla, o halde, yani, böylece, sonuç olarak, özetle,
    demek ki, o zaman]
  correction: [bekle, bekleyin, bir dakika, düzeltme, düzeltiyorum, aslında, pardon]
  if: [eğer, ise, olsaydı, olsa, varsa, yoksa, olup]
  maybe: [belki, olabilir]
  know: [emin, belirlemek, söylemek, bilmek, yardımcı, cevaplamak]
  refusal: [bilmiyorum, bilemiyorum, bilemem, bilinmiyor, belirsiz*, imkansız*, imkânsız*, mümkün değil,
    mümkün değildir, belli değil, söyleyemem, söyleyemiyorum, belirleyemiyorum, belirlenemez, anlamadım,
    anlayamadım, cevaplayamam, cevap veremem, yeterli bilgi, fikrim yok]
  none: [seçeneklerin hiçbiri, seçeneklerden hiçbiri, şıkların hiçbiri, hiçbir seçenek,
    yukarıdakilerin hiçbiri]
  or: [veya, ya da, yahut]
  and: [ve, ile]
  but: [ama, ancak, fakat, lakin, oysa, rağmen, öte yandan]
  because: [çünkü, zira]
  exists: [var, vardır, vardı, mevcut*, bulunuyor, bulunmaktadır, bulunur, görünüyor, görülüyor,
    görünmektedir, görülmektedir, görüyorum, gösteriyor, göstermektedir, içeriyor, içermektedir, yer alıyor,
    yer almaktadır]
  picture: [resim*, resmin, resmi, görüntü*, görsel*, fotoğraf*, sahne*]
  question: [mı, mi, mu, mü, mıdır, midir, mudur, müdür]
  not_after: [değil*]
  letter: [harf, harfi, numara]
  articles: [bir]
  fillers: [bu, şu, o, burada, ben, benim, da, de, ki, için, olarak, gibi, sadece, yalnızca, çok, daha, en,
    açıkça, muhtemelen, herhangi, tane, adet, içinde, nihai, lütfen, maalesef, şüphe yok]
  numbers: [sıfır, bir, iki, üç, dört, beş, altı, yedi, sekiz, dokuz, on]
  ordinals: [birinci, ikinci, üçüncü, dördüncü, beşinci]
  endings: [dır, dir, dur, tır, tir, tur, lar, ler, lardır, lerdir, ı, i, u, yı, yi, yu, sı, si, su, idir,
    ıdır, udur, iler, ılar, ular, iyi, ıyı, uyu, isi, ısı, usu]
